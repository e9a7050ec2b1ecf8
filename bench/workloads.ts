import type { KubeObject } from '../test/lab/api/objects.ts';

export const NAMESPACE = 'shop';

const timeOf = (index: number): string => new Date(Date.UTC(2025, 4, 6, 8, 0, index)).toISOString().replace('.000', '');
const uidOf = (index: number): string => `6f1c2b7e-0d4a-4c59-9b1e-${String(index).padStart(12, '0')}`;

/** A Deployment's running pod as OpenShift stores it: about 4 KB of YAML. */
export function podOf(index: number, nodeName: string): KubeObject {
  const time = timeOf(index);
  const app = `shop-${Math.floor(index / 10)}`;
  const ip = `10.${128 + (index >> 16)}.${(index >> 8) & 255}.${index & 255}`;
  const image = `registry.example.com/shop/${app}@sha256:${'5d'.repeat(32)}`;
  const network = { ip_addresses: [`${ip}/23`], mac_address: '0a:58:0a:80:02:0c', gateway_ips: ['10.128.2.1'] };
  const volume = `kube-api-access-${index.toString(36)}`;
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      annotations: {
        'k8s.ovn.org/pod-networks': JSON.stringify({ default: network }),
        'openshift.io/scc': 'restricted-v2',
      },
      creationTimestamp: time,
      generateName: `${app}-7d9c6b5f48-`,
      labels: { app, 'pod-template-hash': '7d9c6b5f48' },
      name: `${app}-7d9c6b5f48-${index}`,
      namespace: NAMESPACE,
      ownerReferences: [{ apiVersion: 'apps/v1', controller: true, kind: 'ReplicaSet', name: app, uid: uidOf(0) }],
      uid: uidOf(index),
    },
    spec: {
      containers: [
        {
          env: ['REGION', 'QUEUE', 'CACHE', 'LEVEL'].map((name) => ({ name, value: `${name}-of-${app}` })),
          image,
          imagePullPolicy: 'IfNotPresent',
          name: 'web',
          ports: [{ containerPort: 8080, protocol: 'TCP' }],
          readinessProbe: { httpGet: { path: '/ready', port: 8080, scheme: 'HTTP' }, periodSeconds: 10 },
          resources: { limits: { cpu: '1', memory: '1Gi' }, requests: { cpu: '10m', memory: '64Mi' } },
          terminationMessagePath: '/dev/termination-log',
          volumeMounts: [{ mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', name: volume, readOnly: true }],
        },
      ],
      dnsPolicy: 'ClusterFirst',
      nodeName,
      nodeSelector: { 'kubernetes.io/os': 'windows' },
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      serviceAccountName: 'default',
      tolerations: [
        { effect: 'NoSchedule', key: 'os', value: 'Windows' },
        ...['not-ready', 'unreachable'].map((name) => ({
          ...{ effect: 'NoExecute', key: `node.kubernetes.io/${name}`, operator: 'Exists', tolerationSeconds: 300 },
        })),
      ],
      volumes: [
        {
          name: volume,
          projected: {
            sources: [
              { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
              { configMap: { items: [{ key: 'ca.crt', path: 'ca.crt' }], name: 'kube-root-ca.crt' } },
            ],
          },
        },
      ],
    },
    status: {
      conditions: conditions.map((type) => ({ lastProbeTime: null, lastTransitionTime: time, status: 'True', type })),
      containerStatuses: [
        {
          ...{ containerID: `containerd://${'9a'.repeat(32)}`, image, imageID: image, lastState: {}, name: 'web' },
          ...{ ready: true, restartCount: 0, started: true, state: { running: { startedAt: time } } },
        },
      ],
      phase: 'Running',
      podIP: ip,
      podIPs: [{ ip }],
      qosClass: 'Burstable',
      startTime: time,
    },
  };
}

/** One for each pod. Every 21st is a warning. */
export function eventOf(index: number, { metadata, spec }: KubeObject): KubeObject {
  const { name, namespace, uid } = metadata;
  const time = timeOf(index);
  const what =
    index % 21 === 0
      ? {
          type: 'Warning',
          reason: 'Unhealthy',
          message: 'Readiness probe failed: HTTP probe failed with statuscode: 503',
        }
      : { type: 'Normal', reason: 'Started', message: 'Started container web' };
  return {
    apiVersion: 'v1',
    count: 1,
    firstTimestamp: time,
    involvedObject: { apiVersion: 'v1', fieldPath: 'spec.containers{web}', kind: 'Pod', name, namespace, uid },
    kind: 'Event',
    lastTimestamp: time,
    metadata: { creationTimestamp: time, name: `${name}.183ce4f1a2b3c4d5`, namespace },
    ...what,
    source: { component: 'kubelet', host: spec.nodeName },
  };
}
