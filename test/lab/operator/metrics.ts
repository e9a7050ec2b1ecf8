import { addressesOf, type Node, type Untyped } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { EXPORTER, MONITORING_LABEL, OS_ID } from './names.ts';
import type { Run } from './run.ts';

/** On every start the operator makes the object anew, empty. */
export async function remakeEndpoints({ api, cluster: { settings } }: Run): Promise<void> {
  const { metadata } = await api.read(paths.namespaces(settings.namespace));
  if (!settings.release.features.endpoints || metadata.labels?.[MONITORING_LABEL] !== 'true') return;
  await api.delete(paths.endpoints(settings.namespace, EXPORTER));
  await api.create(paths.endpoints(settings.namespace), { metadata: { name: EXPORTER, labels: { name: EXPORTER } } });
}

/** It compares names only, so a changed address stays stale. */
export async function fillEndpoints({ api, cluster: { settings } }: Run): Promise<void> {
  const path = paths.endpoints(settings.namespace, EXPORTER);
  const endpoints = await api.get(path);
  if (!endpoints) return;
  const nodes = (await api.list<Node>(`${paths.nodes()}?labelSelector=${OS_ID}%3DWindows`)).filter(
    ({ spec }) => !spec.unschedulable,
  );
  const addresses = nodes.map((node) => ({
    ip: addressesOf(node, 'InternalIP')[0],
    targetRef: { kind: 'Node', name: node.metadata.name },
  }));
  const names = (listed: Untyped[] = []): string =>
    listed
      .map(({ targetRef }) => targetRef?.name)
      .sort()
      .join();
  if (names(endpoints.subsets?.[0]?.addresses) === names(addresses)) return;
  const ports = [{ name: 'metrics', port: 9182, protocol: 'TCP' }];
  await api.patch(path, { subsets: addresses.length > 0 ? [{ addresses, ports }] : null });
}
