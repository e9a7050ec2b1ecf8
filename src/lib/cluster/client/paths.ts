import { machineApiNamespace } from '../../fleet/model/names.ts';

type ClusterPath = (name?: string) => string;
/** With no namespace, the collection across all of them. */
type NamespacedPath = (namespace?: string, name?: string) => string;

const segment = (name: string | undefined): string => (name === undefined ? '' : `/${encodeURIComponent(name)}`);

function clusterWide(group: string, plural: string): ClusterPath {
  return (name) => `${group}/${plural}${segment(name)}`;
}

function namespaced(group: string, plural: string): NamespacedPath {
  return (namespace, name) =>
    `${group}${namespace === undefined ? '' : `/namespaces${segment(namespace)}`}/${plural}${segment(name)}`;
}

function inMachineApi(plural: string): ClusterPath {
  return (name) => namespaced('/apis/machine.openshift.io/v1beta1', plural)(machineApiNamespace, name);
}

const core = '/api/v1';
const config = '/apis/config.openshift.io/v1';
const machineConfig = '/apis/machineconfiguration.openshift.io/v1';

export const paths = {
  nodes: clusterWide(core, 'nodes'),
  namespaces: clusterWide(core, 'namespaces'),
  pods: namespaced(core, 'pods'),
  secrets: namespaced(core, 'secrets'),
  configMaps: namespaced(core, 'configmaps'),
  endpoints: namespaced(core, 'endpoints'),
  events: namespaced(core, 'events'),
  services: namespaced(core, 'services'),
  runtimeClasses: clusterWide('/apis/node.k8s.io/v1', 'runtimeclasses'),
  proxies: clusterWide(config, 'proxies'),
  clusterApiMachines: (version: string): string => `/apis/cluster.x-k8s.io/${version}/machines`,
  clusterServiceVersions: namespaced('/apis/operators.coreos.com/v1alpha1', 'clusterserviceversions'),
  deployments: namespaced('/apis/apps/v1', 'deployments'),
  daemonSets: namespaced('/apis/apps/v1', 'daemonsets'),
  jobs: namespaced('/apis/batch/v1', 'jobs'),
  leases: namespaced('/apis/coordination.k8s.io/v1', 'leases'),
  disruptionBudgets: namespaced('/apis/policy/v1', 'poddisruptionbudgets'),
  operatorConditions: namespaced('/apis/operators.coreos.com/v2', 'operatorconditions'),
  csrs: clusterWide('/apis/certificates.k8s.io/v1', 'certificatesigningrequests'),
  machines: inMachineApi('machines'),
  machineSets: inMachineApi('machinesets'),
  healthChecks: inMachineApi('machinehealthchecks'),
  infrastructures: clusterWide(config, 'infrastructures'),
  networkConfigs: clusterWide(config, 'networks'),
  networkOperators: clusterWide('/apis/operator.openshift.io/v1', 'networks'),
  clusterVersions: clusterWide(config, 'clusterversions'),
  digestMirrorSets: clusterWide(config, 'imagedigestmirrorsets'),
  tagMirrorSets: clusterWide(config, 'imagetagmirrorsets'),
  controllerConfigs: clusterWide(machineConfig, 'controllerconfigs'),
  machineConfigs: clusterWide(machineConfig, 'machineconfigs'),
};
