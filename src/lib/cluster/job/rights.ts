import { hostKeysName } from '../../fleet/model/host-key-pins.ts';
import { keySecretName, machineApiNamespace, operatorName, userDataName, wicdName } from '../../fleet/model/names.ts';
import type { Operator } from '../../fleet/model/objects.ts';
import { type Right, rights } from '../resources/rights.ts';

export type JobCommand = 'configure' | 'reconfigure' | 'reboot' | 'maintain';

export interface JobSetting {
  command: JobCommand;
  operator: Operator;
  hasMachineApi: boolean;
  disableEviction: boolean;
}

const config = 'config.openshift.io';
const machineApi = { group: 'machine.openshift.io', namespace: machineApiNamespace };
const machineConfig = 'machineconfiguration.openshift.io';

function may(verbs: string, resource: string, target: Omit<Right, 'verb' | 'resource'> = {}): Right[] {
  return verbs.split(' ').map((verb) => ({ ...target, resource, verb }));
}

/** All that a command may need, whatever state it finds the hosts in. */
export function jobRights({ command, operator, hasMachineApi, disableEviction }: JobSetting): Right[] {
  const { namespace } = operator;
  const buildsNodes = command === 'configure' || command === 'reconfigure';
  const all = [
    ...toLook(operator),
    ...toReachHosts(namespace),
    ...toDrain(operator, disableEviction),
    ...toHoldAndUndo(namespace),
    ...(command === 'reboot' ? [] : toMakeFiles(operator)),
    ...(buildsNodes ? toBuildNodes(operator) : []),
    ...(command === 'configure' ? rights.editEntries(namespace) : []),
    ...(command === 'maintain' ? toDiagnose : []),
  ];
  if (hasMachineApi) return all;
  // There may be no namespace for a Role, and the API server says that a resource is absent only to those who may list it.
  return all.flatMap((right) => {
    if (right.namespace !== machineApiNamespace) return right;
    return right.verb === 'list' ? { ...right, namespace: undefined } : [];
  });
}

/** The pods keep their record on their own Job. */
export function ownJobRights(namespace: string, name: string): Right[] {
  return may('get patch', 'jobs', { group: 'batch', namespace, name });
}

function toLook({ namespace }: Operator): Right[] {
  return [
    ...may('get list watch', 'nodes'),
    ...may('get list watch', 'certificatesigningrequests', { group: 'certificates.k8s.io' }),
    ...may('get', 'infrastructures', { group: config, name: 'cluster' }),
    ...may('get', 'networks', { group: config, name: 'cluster' }),
    ...may('get', 'networks', { group: 'operator.openshift.io', name: 'cluster' }),
    ...may('get', 'clusterversions', { group: config, name: 'version' }),
    ...may('get list', 'machines', machineApi),
    ...may('get list', 'machinehealthchecks', machineApi),
    ...may('get', 'secrets', { namespace: machineApiNamespace, name: userDataName }),
    ...may('get', 'secrets', { namespace, name: keySecretName }),
    ...may('get', 'namespaces', { namespace, name: namespace }),
    ...may('get list', 'configmaps', { namespace }),
    ...may('get', 'endpoints', { namespace }),
    ...may('get', 'pods', { namespace, subresource: 'log' }),
    ...may('get', 'deployments', { group: 'apps', namespace, name: operatorName }),
    ...may('list', 'clusterserviceversions', { group: 'operators.coreos.com', namespace }),
    ...may('get', 'operatorconditions', { group: 'operators.coreos.com', namespace }),
    ...may('list', 'leases', { group: 'coordination.k8s.io', namespace }),
    ...rights.heartbeats,
  ];
}

/** Through the operator's pod, or a relay. The payload comes the same way. */
function toReachHosts(namespace: string): Right[] {
  return [
    ...may('get create', 'pods', { namespace, subresource: 'exec' }),
    ...may('watch patch', 'pods', { namespace }),
    ...rights.relay(namespace),
  ];
}

/** A node's pods may be of any namespace. */
function toDrain(operator: Operator, disableEviction: boolean): Right[] {
  const removal = (disableEviction ? rights.deletePods : rights.evict)(operator.namespace);
  return [
    ...rights.cordon(operator),
    ...removal.map((right) => ({ ...right, namespace: undefined })),
    ...may('list', 'pods'),
    ...may('get', 'daemonsets', { group: 'apps' }),
    ...may('list', 'poddisruptionbudgets', { group: 'policy' }),
  ];
}

/** Any command may take over a Lease, and must then undo whatever that lists. */
function toHoldAndUndo(namespace: string): Right[] {
  return [
    ...rights.leases(namespace),
    ...rights.editMachine,
    ...rights.editHealthCheck,
    ...rights.scaleOperator(namespace),
    ...rights.holdUpgrade(namespace),
    ...may('create', 'events', { namespace: 'default' }),
  ];
}

/** `maintain` makes them only to compare. */
function toMakeFiles({ namespace, contract }: Operator): Right[] {
  if (!contract.wicd) return [];
  const mirrors = [
    ...may('list', 'imagedigestmirrorsets', { group: config }),
    ...may('list', 'imagetagmirrorsets', { group: config }),
    ...may('get', 'secrets', { namespace: 'openshift-config', name: 'pull-secret' }),
  ];
  return [
    ...may('get', 'secrets', { namespace: 'openshift-machine-config-operator', name: 'node-bootstrapper-token' }),
    ...may('get', 'secrets', { namespace, name: wicdName }),
    ...may('get', 'secrets', { namespace, name: `${operatorName}-tls` }),
    ...(contract.namedWicdToken ? [] : may('list', 'secrets', { namespace })),
    ...may('list', 'machineconfigs', { group: machineConfig }),
    ...may('get', 'controllerconfigs', { group: machineConfig, name: 'machine-config-controller' }),
    ...(contract.mirrors ? mirrors : []),
  ];
}

function toBuildNodes({ namespace, contract }: Operator): Right[] {
  const token = [...rights.makeToken(namespace), ...may('delete', 'secrets', { namespace, name: wicdName })];
  return [
    ...rights.approve,
    ...(contract.makesWicdToken ? token : []),
    ...(contract.pinnedHostKeys ? may('patch', 'configmaps', { namespace, name: hostKeysName }) : []),
  ];
}

/** A check that may not look is skipped, and `maintain` would then miss the error that its work has caused. */
const toDiagnose = [
  ...['events', 'services', 'endpoints'].flatMap((resource) => may('list', resource)),
  ...may('list', 'runtimeclasses', { group: 'node.k8s.io' }),
  ...may('list', 'machinesets', machineApi),
  ...may('list', 'machines', { group: 'cluster.x-k8s.io' }),
  ...may('get', 'proxies', { group: config, name: 'cluster' }),
];
