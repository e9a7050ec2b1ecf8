/** The parts of Kubernetes and OpenShift objects that the lab reads. */

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests reach into objects of every kind
export type Untyped = any;

export type Strings = Record<string, string>;

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  labels?: Strings;
  annotations?: Strings;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

export interface Resource {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

export interface KubeObject extends Resource {
  [field: string]: Untyped;
}

export interface Address {
  type: string;
  address: string;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  lastTransitionTime?: string;
}

export interface Taint {
  key: string;
  effect: string;
  value?: string;
}

export interface LabelSelector {
  matchLabels?: Strings;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface Node extends Resource {
  spec: { unschedulable?: boolean; providerID?: string; taints?: Taint[] };
  status: { addresses?: Address[]; conditions?: Condition[] };
}

export interface Machine extends Resource {
  spec: { providerID?: string; metadata?: { labels?: Strings } };
  status?: { phase?: string; addresses?: Address[]; nodeRef?: { name: string; uid: string }; lastUpdated?: string };
}

export interface Pod extends Resource {
  spec: { nodeName?: string; nodeSelector?: Strings; containers: { name: string; image: string }[] };
  status: { phase?: string; conditions?: Condition[] };
}

export interface Secret extends Resource {
  type?: string;
  data?: Strings;
}

export interface ConfigMap extends Resource {
  data?: Strings;
}

export interface Lease extends Resource {
  spec: { renewTime?: string };
}

export interface Csr extends Resource {
  spec: {
    request: string;
    signerName: string;
    username: string;
    groups?: string[];
    usages: string[];
    expirationSeconds?: number;
  };
  status: { conditions?: Condition[]; certificate?: string };
}

export function hasCondition(object: { status?: { conditions?: Condition[] } }, type: string): boolean {
  return object.status?.conditions?.some((it) => it.type === type && it.status === 'True') ?? false;
}

export function addressesOf(object: Node | Machine, ...types: string[]): string[] {
  const all = object.status?.addresses ?? [];
  return all.filter(({ type }) => types.length === 0 || types.includes(type)).map(({ address }) => address);
}

export function selects(selector: LabelSelector, labels: Strings = {}): boolean {
  const labelsMatch = Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  const expressionsMatch = (selector.matchExpressions ?? []).every(({ key, operator, values }) => {
    const value = labels[key];
    const found = value !== undefined && (values?.includes(value) ?? true);
    return operator === 'In' || operator === 'Exists' ? found : !found;
  });
  return labelsMatch && expressionsMatch;
}

export function controlledBy(owner: Resource): OwnerReference[] {
  const { apiVersion = '', kind = '', metadata } = owner;
  return [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
}

export function toBase64(content: string | Buffer): string {
  return Buffer.from(content).toString('base64');
}

export function fromBase64(encoded = ''): string {
  return Buffer.from(encoded, 'base64').toString();
}

/** RFC 3339 to the second, as the API server keeps time. */
export function timestamp(time: number = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
