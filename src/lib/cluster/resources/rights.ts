import type { V1SelfSubjectAccessReview } from '@kubernetes/client-node/dist/gen/models/V1SelfSubjectAccessReview.js';
import * as v from 'valibot';
import { ClusterAccessError } from '../../errors.ts';
import { keySecretName, machineApiNamespace, userDataName } from '../../fleet/model/names.ts';
import type { Operator } from '../../fleet/model/objects.ts';
import { signers } from '../../fleet/rules/signers.ts';
import type { Api } from '../client/api.ts';

export interface Right {
  verb: string;
  group?: string;
  resource: string;
  subresource?: string;
  name?: string;
  namespace?: string;
}

const certificates = 'certificates.k8s.io';
const machineApi = { group: 'machine.openshift.io', namespace: machineApiNamespace };

function each(verbs: readonly string[], target: Omit<Right, 'verb'>): Right[] {
  return verbs.map((verb) => ({ ...target, verb }));
}

const editNode = each(['get', 'watch', 'patch'], { resource: 'nodes' });

function editEndpoints({ namespace, contract }: Operator): Right[] {
  if (!contract.endpoints) return [];
  return [
    ...each(['get'], { resource: 'namespaces', name: namespace, namespace }),
    ...each(['get', 'create', 'patch'], { resource: 'endpoints', namespace }),
  ];
}

export const rights = {
  leases: (namespace: string) =>
    each(['get', 'create', 'update', 'delete'], { group: 'coordination.k8s.io', resource: 'leases', namespace }),
  editNode,
  /** The metrics Endpoints list the Nodes that are not cordoned. */
  cordon: (operator: Operator) => [...editNode, ...editEndpoints(operator)],
  /** A Node's key hash is compared with the private key before its version annotation is set. */
  checkHash: ({ namespace, contract }: Operator) =>
    contract.keyHash ? each(['get'], { resource: 'secrets', name: keySecretName, namespace }) : [],
  changeKey: (namespace: string) => each(['get', 'patch'], { resource: 'secrets', name: keySecretName, namespace }),
  readUserData: each(['get'], { resource: 'secrets', name: userDataName, namespace: machineApiNamespace }),
  deleteNode: each(['delete'], { resource: 'nodes' }),
  heartbeats: each(['list', 'watch'], {
    group: 'coordination.k8s.io',
    resource: 'leases',
    namespace: 'kube-node-lease',
  }),
  editMachine: each(['get', 'patch'], { ...machineApi, resource: 'machines' }),
  editHealthCheck: each(['get', 'patch'], { ...machineApi, resource: 'machinehealthchecks' }),
  scaleOperator: (namespace: string) => [
    ...each(['patch'], { group: 'apps', resource: 'deployments', namespace }),
    ...each(['watch'], { resource: 'pods', namespace }),
  ],
  holdUpgrade: (namespace: string) =>
    each(['patch'], { group: 'operators.coreos.com', resource: 'operatorconditions', namespace }),
  relay: (namespace: string) => each(['create', 'delete'], { resource: 'pods', namespace }),
  hostProcess: (namespace: string) => each(['create', 'list', 'watch', 'delete'], { resource: 'pods', namespace }),
  makeToken: (namespace: string) => each(['create', 'list', 'watch'], { resource: 'secrets', namespace }),
  editEndpoints,
  editEntries: (namespace: string) => each(['get', 'create', 'patch'], { resource: 'configmaps', namespace }),
  evict: (namespace: string) => [
    ...each(['create'], { resource: 'pods', subresource: 'eviction', namespace }),
    ...each(['get'], { resource: 'pods', namespace }),
  ],
  deletePods: (namespace: string) => each(['get', 'delete'], { resource: 'pods', namespace }),
  approve: [
    ...each(['watch'], { group: certificates, resource: 'certificatesigningrequests' }),
    ...each(['update'], { group: certificates, resource: 'certificatesigningrequests', subresource: 'approval' }),
    ...signers.flatMap((name) => each(['approve'], { group: certificates, resource: 'signers', name })),
  ],
};

const reviewSchema = v.object({ status: v.object({ allowed: v.boolean() }) });

/** Asks the API server for each right, so that a command never stops half way for lack of one. */
export async function requireRights(api: Api, needed: readonly Right[]): Promise<void> {
  const distinct = [...new Map(needed.map((right) => [describe(right), right])).values()];
  const allowed = await Promise.all(
    distinct.map(async (resourceAttributes) => {
      const review: V1SelfSubjectAccessReview = {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SelfSubjectAccessReview',
        spec: { resourceAttributes },
      };
      return v.parse(reviewSchema, await api.create('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', review))
        .status.allowed;
    }),
  );
  const [first, ...rest] = distinct.filter((_, index) => !allowed[index]).map(describe);
  if (first === undefined) return;
  throw new ClusterAccessError(`forbidden: you may not ${first}`, {
    hints: [
      ...rest.map((right) => `nor ${right}`),
      'Nothing was changed. Ask for the role oc-windows-change, or log in as a user who has it.',
    ],
  });
}

function describe({ verb, group, resource, subresource, name, namespace }: Right): string {
  const what = `${resource}${group ? `.${group}` : ''}${subresource ? `/${subresource}` : ''}`;
  return [verb, what, name, namespace && `in namespace ${namespace}`].filter(Boolean).join(' ');
}
