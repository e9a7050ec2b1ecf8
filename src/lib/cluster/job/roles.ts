import type { V1ObjectMeta } from '@kubernetes/client-node/dist/gen/models/V1ObjectMeta.js';
import type { V1PolicyRule } from '@kubernetes/client-node/dist/gen/models/V1PolicyRule.js';
import type { V1Role } from '@kubernetes/client-node/dist/gen/models/V1Role.js';
import type { V1RoleBinding } from '@kubernetes/client-node/dist/gen/models/V1RoleBinding.js';
import { groupBy } from '../../group-by.ts';
import type { Right } from '../resources/rights.ts';

const apiGroup = 'rbac.authorization.k8s.io';

/** A role and its binding for each namespace that the rights name, and for the cluster. They are called as the account is. */
export function rolesFor(
  account: V1ObjectMeta & { name: string },
  rights: readonly Right[],
): (V1Role | V1RoleBinding)[] {
  const { name } = account;
  const apiVersion = `${apiGroup}/v1`;
  const subjects = [{ kind: 'ServiceAccount', name, namespace: account.namespace }];
  return [...groupBy(rights, ({ namespace = '' }) => namespace)].flatMap(([namespace, own]) => {
    const kind = namespace ? 'Role' : 'ClusterRole';
    const metadata = { ...account, namespace: namespace || undefined };
    return [
      { apiVersion, kind, metadata, rules: rulesFor(own) },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup, kind, name }, subjects },
    ];
  });
}

function rulesFor(rights: readonly Right[]): V1PolicyRule[] {
  const verbsByTarget = new Map<string, V1PolicyRule>();
  for (const { group = '', resource, subresource, name, verb } of rights) {
    const target = {
      apiGroups: [group],
      resources: [subresource ? `${resource}/${subresource}` : resource],
      resourceNames: name === undefined ? undefined : [name],
    };
    const key = JSON.stringify(target);
    verbsByTarget.set(key, { ...target, verbs: [...new Set([...(verbsByTarget.get(key)?.verbs ?? []), verb])] });
  }
  return [...verbsByTarget.values()];
}
