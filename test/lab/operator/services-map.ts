import { tolerate } from '../api/client.ts';
import { paths } from '../api/paths.ts';
import { PROXY } from '../cluster/openshift-config.ts';
import { platforms } from '../cluster/platforms.ts';
import { INTERNAL_URL } from '../control-plane/index.ts';
import { type Release, servicesConfigMapData } from '../release/index.ts';
import type { Run } from './run.ts';

export async function publishServices({ api, cluster: { settings } }: Run, release: Release): Promise<void> {
  if (release.generation !== 'wicd') return;
  const { platform, proxy, namespace } = settings;
  const { vxlanPort, cloudConfig } = platforms[platform];
  const data = servicesConfigMapData(release, {
    platform,
    vxlanPort,
    cloudConfig,
    internalUrl: INTERNAL_URL,
    proxy: proxy ? PROXY : {},
  });
  const metadata = { name: `windows-services-${release.version}` };
  await api.create(paths.configMaps(namespace), { metadata, immutable: true, data }).catch(tolerate(409));
}
