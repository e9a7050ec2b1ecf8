/** Which fields of an object to keep. For a list, they are those of each item. */
export interface Fields {
  [name: string]: true | Fields;
}

export function whole(...names: string[]): Fields {
  return Object.fromEntries(names.map((name) => [name, true]));
}

const statusFields = whole('name', 'image', 'ready', 'restartCount', 'state', 'lastState');
const securityContext: Fields = { runAsUser: true, windowsOptions: whole('runAsUserName', 'hostProcess') };
const containerFields: Fields = {
  ...whole('name', 'image', 'restartPolicy'),
  securityContext,
  resources: whole('limits', 'requests'),
  ports: whole('hostPort', 'protocol'),
  volumeMounts: whole('name', 'mountPath', 'subPath'),
};
/** What the checks read of a pod. A cluster has too many to keep them whole, whether they are listed or saved. */
export const podFields: Fields = {
  metadata: {
    ...whole('name', 'namespace', 'uid', 'labels', 'ownerReferences', 'finalizers', 'creationTimestamp'),
    ...whole('deletionTimestamp', 'deletionGracePeriodSeconds'),
    annotations: whole('kubernetes.io/config.mirror'),
  },
  spec: {
    ...whole('nodeName', 'nodeSelector', 'tolerations', 'os', 'hostNetwork', 'runtimeClassName', 'overhead'),
    affinity: { nodeAffinity: true, podAntiAffinity: whole('requiredDuringSchedulingIgnoredDuringExecution') },
    securityContext,
    containers: containerFields,
    initContainers: containerFields,
    volumes: { ...whole('name', 'emptyDir', 'persistentVolumeClaim', 'hostPath', 'nfs'), csi: whole('driver') },
  },
  status: {
    ...whole('phase', 'reason', 'message', 'conditions', 'podIP'),
    containerStatuses: statusFields,
    initContainerStatuses: statusFields,
  },
};
export const eventFields: Fields = {
  metadata: whole('name', 'namespace', 'creationTimestamp'),
  involvedObject: whole('kind', 'namespace', 'name', 'uid', 'fieldPath'),
  ...whole('type', 'reason', 'message', 'source', 'reportingInstance'),
  ...whole('count', 'firstTimestamp', 'lastTimestamp', 'eventTime', 'series'),
};

export function merged(...sets: Fields[]): Fields {
  const all: Fields = {};
  for (const [name, inner] of sets.flatMap((set) => Object.entries(set))) {
    const earlier = all[name] ?? {};
    all[name] = earlier === true || inner === true || merged(earlier, inner);
  }
  return all;
}

export function only(fields: true | Fields, value: unknown): unknown {
  if (fields === true || typeof value !== 'object' || value === null) return value;
  // No object has a list in a list, and with YAML's aliases it could be the list itself.
  if (Array.isArray(value)) return value.map((item) => (Array.isArray(item) ? [] : only(fields, item)));
  const kept: Record<string, unknown> = {};
  for (const name in fields)
    if (name in value) kept[name] = only(fields[name] ?? true, (value as Record<string, unknown>)[name]);
  return kept;
}
