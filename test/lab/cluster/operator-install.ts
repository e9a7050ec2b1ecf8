import { type KubeObject, type Strings, toBase64 } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { createAuthority } from '../control-plane/authority.ts';
import { KEY_FIELD, KEY_SECRET, OPERATOR, TLS_SECRET, WICD, WICD_GROUP, WICD_TOKEN } from '../operator/names.ts';
import type { Settings } from '../options.ts';
import type { Cluster } from './cluster.ts';
import { pinnedImage, PROXY } from './openshift-config.ts';
import { createServiceAccount, grant, type Rule, tokenSecret } from './rbac.ts';

/** What OLM, the administrator and OpenShift's own services have made by the time the operator first runs. */
export async function installOperator(cluster: Cluster): Promise<void> {
  await Promise.all([
    secrets(cluster),
    daemonRights(cluster),
    createServiceAccount(cluster.api, cluster.settings.namespace, OPERATOR),
  ]);
  await deployment(cluster, await clusterServiceVersion(cluster));
}

async function secrets({ api, settings: { namespace, privateKey, proxy } }: Cluster): Promise<void> {
  await api.create(paths.secrets(namespace), {
    metadata: { name: KEY_SECRET },
    data: { [KEY_FIELD]: toBase64(privateKey) },
  });

  const serviceCa = await createAuthority('openshift-service-serving-signer');
  const { cert, key } = await serviceCa.issueServing([`windows-exporter.${namespace}.svc`]);
  const data = { 'tls.crt': toBase64(cert + serviceCa.cert), 'tls.key': toBase64(key) };
  await api.create(paths.secrets(namespace), { metadata: { name: TLS_SECRET }, type: 'kubernetes.io/tls', data });

  if (!proxy) return;
  await api.create(paths.configMaps(namespace), {
    metadata: { name: 'trusted-ca', labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } },
    // The system's own CAs, which OpenShift adds, make it about this long.
    data: { 'ca-bundle.crt': `${'# A public authority\n'.repeat(10_000)}${(await createAuthority('proxy')).cert}` },
  });
}

async function daemonRights({ api, settings: { namespace, release } }: Cluster): Promise<void> {
  const account = await createServiceAccount(api, namespace, WICD);
  // OpenShift makes one for every service account.
  await api.create(paths.secrets(namespace), tokenSecret(WICD_TOKEN, WICD));
  const servicesMaps: Rule = { namespace, resources: ['configmaps'], verbs: ['get', 'list', 'watch'] };
  if (!release.features.wicdCertificates) {
    return grant(api, WICD, account, [
      servicesMaps,
      { resources: ['nodes'], verbs: ['get', 'list', 'watch', 'patch'] },
    ]);
  }
  const common: Rule[] = [
    servicesMaps,
    { resources: ['configmaps', 'nodes'], verbs: ['get', 'list'] },
    {
      apiGroups: ['certificates.k8s.io'],
      resources: ['certificatesigningrequests'],
      verbs: ['create', 'get', 'list', 'watch'],
    },
  ];
  await Promise.all([
    grant(api, WICD, account, [...common, { resources: ['nodes'], verbs: ['patch', 'update'] }]),
    grant(api, 'system-wicd-nodes', { kind: 'Group', name: WICD_GROUP }, [
      ...common,
      { resources: ['nodes', 'nodes/status'], verbs: ['get', 'watch', 'patch', 'update'] },
    ]),
  ]);
}

async function clusterServiceVersion({ api, settings }: Cluster): Promise<KubeObject> {
  const version = settings.release.version.replace(/[-+].*/, '');
  const name = `${OPERATOR}.v${version}`;
  await api.create(paths.clusterServiceVersions(settings.namespace), {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name, labels: packageLabel(settings) },
    spec: {
      displayName: 'Windows Machine Config Operator',
      version,
      install: { strategy: 'deployment', spec: { deployments: [{ name: OPERATOR, spec: deploymentSpec(settings) }] } },
    },
  });
  const status = { phase: 'Succeeded', reason: 'InstallSucceeded' };
  return api.patchStatus(paths.clusterServiceVersions(settings.namespace, name), status);
}

async function deployment({ api, settings }: Cluster, { apiVersion, kind, metadata }: KubeObject): Promise<void> {
  const labels = {
    name: OPERATOR,
    'olm.managed': 'true',
    'olm.owner': metadata.name,
    'olm.owner.kind': kind,
    'olm.owner.namespace': settings.namespace,
    ...packageLabel(settings),
  };
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: false }];
  await api.create(paths.deployments(settings.namespace), {
    metadata: { name: OPERATOR, labels, ownerReferences },
    spec: deploymentSpec(settings),
  });
}

/** OLM cuts the label's name to the 63 characters that are allowed. */
function packageLabel({ namespace }: Settings): Strings {
  return { [`operators.coreos.com/${`${OPERATOR}.${namespace}`.slice(0, 63).replace(/[-.]+$/, '')}`]: '' };
}

function deploymentSpec({ release, proxy, logFormat }: Settings): object {
  const fromField = (name: string, fieldPath: string): object => ({ name, valueFrom: { fieldRef: { fieldPath } } });
  const container = {
    name: 'manager',
    image: pinnedImage(`openshift4-wincw/${OPERATOR}`, release.version),
    command: [OPERATOR],
    args: logFormat === 'console' ? ['--debugLogging'] : [],
    env: [
      fromField('WATCH_NAMESPACE', 'metadata.namespace'),
      fromField('POD_NAME', 'metadata.name'),
      ...Object.entries({ OPERATOR_NAME: OPERATOR, ...(proxy && PROXY) }).map(([name, value]) => ({ name, value })),
    ],
    resources: { limits: { cpu: '200m', memory: '1Gi' }, requests: { cpu: '20m', memory: '300Mi' } },
  };
  const spec = {
    containers: [container],
    hostNetwork: true,
    dnsPolicy: 'ClusterFirstWithHostNet',
    serviceAccountName: OPERATOR,
    terminationGracePeriodSeconds: 10,
    nodeSelector: { 'node-role.kubernetes.io/control-plane': '' },
    tolerations: [{ key: 'node-role.kubernetes.io/master', operator: 'Exists', effect: 'NoSchedule' }],
  };
  const labels = { name: OPERATOR };
  const annotations = { 'kubectl.kubernetes.io/default-container': 'manager' };
  return { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels, annotations }, spec } };
}
