import type { Api } from '../api/client.ts';
import { paths } from '../api/paths.ts';

export const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name';
export const TOKEN_TYPE = 'kubernetes.io/service-account-token';

export interface Rule {
  /** The core group unless told. */
  apiGroups?: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
  /** Every namespace, and objects that have none, unless told. */
  namespace?: string;
}

export interface Subject {
  kind: 'ServiceAccount' | 'Group';
  name: string;
  namespace?: string;
}

export async function createServiceAccount(api: Api, namespace: string, name: string): Promise<Subject> {
  await api.create(paths.serviceAccounts(namespace), { metadata: { name } });
  return { kind: 'ServiceAccount', name, namespace };
}

/** Empty until the token controller fills it. */
export function tokenSecret(name: string, account: string): object {
  return { metadata: { name, annotations: { [ACCOUNT_ANNOTATION]: account } }, type: TOKEN_TYPE };
}

export async function bindClusterRole(api: Api, name: string, role: string, subject: Subject): Promise<void> {
  const roleRef = { kind: 'ClusterRole', name: role };
  await api.create(paths.clusterRoleBindings(), { metadata: { name }, roleRef, subjects: [subject] });
}

/** Makes and binds a role of this name for each namespace that the rules name, and one for the cluster. */
export async function grant(api: Api, name: string, subject: Subject, granted: Rule[]): Promise<void> {
  const metadata = { name };
  for (const scope of new Set(granted.map(({ namespace }) => namespace))) {
    const rules = granted
      .filter(({ namespace }) => namespace === scope)
      .map(({ apiGroups = [''], resources, verbs, resourceNames }) => ({ apiGroups, resources, verbs, resourceNames }));
    if (scope) {
      await api.create(paths.roles(scope), { metadata, rules });
      await api.create(paths.roleBindings(scope), { metadata, roleRef: { kind: 'Role', name }, subjects: [subject] });
    } else {
      await api.create(paths.clusterRoles(), { metadata, rules });
      await bindClusterRole(api, name, name, subject);
    }
  }
}
