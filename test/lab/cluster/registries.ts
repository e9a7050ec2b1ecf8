import { toBase64 } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { DOMAIN } from '../control-plane/index.ts';
import type { Cluster } from './cluster.ts';
import { CONFIG_API } from './openshift-config.ts';

const MIRROR = `mirror.${DOMAIN}:5000`;
const BACKUP = `backup.${DOMAIN}`;

export async function createRegistryConfig({ api, settings }: Cluster): Promise<void> {
  const auths = {
    [`registry.${DOMAIN}`]: { auth: toBase64('lab:registry-password'), email: `lab@${DOMAIN}` },
    [MIRROR]: { auth: toBase64('mirror-user:mirror-password') },
  };
  await api.create(paths.secrets('openshift-config'), {
    metadata: { name: 'pull-secret' },
    type: 'kubernetes.io/dockerconfigjson',
    data: { '.dockerconfigjson': toBase64(JSON.stringify({ auths })) },
  });
  if (!settings.mirrors) return;

  // Between them: a source in both sets, a shared suffix, mirrors out of order, and a source that is off limits.
  const pause = 'mcr.microsoft.com/oss/kubernetes/pause';
  const imageDigestMirrors = [
    { source: pause, mirrors: [`${MIRROR}/oss/kubernetes/pause`, `${BACKUP}/windows/oss/kubernetes/pause`] },
    { source: 'quay.io/team/app', mirrors: [`${MIRROR}/quay/team/app`], mirrorSourcePolicy: 'NeverContactSource' },
  ];
  await api.create(paths.digestMirrorSets(), {
    apiVersion: CONFIG_API,
    kind: 'ImageDigestMirrorSet',
    metadata: { name: 'by-digest' },
    spec: { imageDigestMirrors },
  });
  await api.create(paths.tagMirrorSets(), {
    apiVersion: CONFIG_API,
    kind: 'ImageTagMirrorSet',
    metadata: { name: 'by-tag' },
    spec: { imageTagMirrors: [{ source: pause, mirrors: [`${MIRROR}/oss/kubernetes/pause`] }] },
  });
}
