import { cordon } from '../api/drain.ts';
import { INTERNAL_URL } from '../control-plane/index.ts';
import { payloadFiles } from '../release/index.ts';
import { generatedFiles } from './generated-files.ts';
import {
  claimNode,
  copyPayload,
  type Instance,
  liftAzureTaint,
  prepareWindows,
  put,
  removeFolders,
  runContainerd,
  runOn,
} from './host-work.ts';
import { DESIRED_VERSION, UPGRADING, VERSION, WICD } from './names.ts';
import { mark, nodeAt, type Run, until } from './run.ts';

const PROGRAM = `C:\\k\\${WICD}.exe`;
const LOG_FOLDERS = ['kubelet', 'kube-proxy', 'hybrid-overlay', 'containerd', 'wicd'];

function clusterFlags({ cluster: { settings } }: Run): string[] {
  const login = settings.release.features.wicdKubeconfig
    ? ['--kubeconfig', 'C:\\k\\wicd-kubeconfig']
    : ['--api-server', INTERNAL_URL, '--sa-ca', 'C:\\k\\sa-ca.crt', '--sa-token', 'C:\\k\\sa-token'];
  return [...login, '--namespace', settings.namespace];
}

export function requiredFolders({ release: { features } }: Pick<Instance, 'release'>): string[] {
  return [
    ...['cni\\config', 'etc\\kubernetes\\manifests'].map((folder) => `C:\\k\\${folder}`),
    ...(features.wicdKubeconfig ? ['C:\\k\\containerd\\registries', 'C:\\var\\log\\csi-proxy'] : []),
    ...(features.wicdCertificates ? ['C:\\k\\wicd-certs'] : []),
    ...[...LOG_FOLDERS, ...(features.exporterLog ? ['windows_exporter'] : [])].map(
      (folder) => `C:\\var\\log\\${folder}`,
    ),
  ];
}

/** As far as a running kubelet. */
export async function bootstrap(run: Run, instance: Instance): Promise<void> {
  const { host, release } = instance;
  for (const [path, content] of Object.entries(await generatedFiles(run))) put(host, path, content);
  if (!run.troubles.leavesKubeletRunning.has(host.name)) await cleanUp(run, instance);
  removeFolders(host, ['C:\\var\\lib\\cni']);
  await prepareWindows(instance);
  run.signal.throwIfAborted();
  copyPayload(run, instance, requiredFolders(instance));
  if (!release.features.wicdOwnsNode) await runContainerd(host);
  await runOn(run, host, PROGRAM, ['bootstrap', '--desired-version', release.version, ...clusterFlags(run)]);
}

export async function finish(run: Run, instance: Instance): Promise<void> {
  const { host, release } = instance;
  const node = await claimNode(run, instance);
  const certificates = release.features.wicdCertificates ? ['--cert-dir C:\\k\\wicd-certs --cert-duration 1h'] : [];
  const flags = [
    '--windows-service --log-dir C:\\var\\log\\wicd',
    ...clusterFlags(run),
    ...(release.features.wicdKubeconfig ? ['--ca-bundle C:\\k\\ca-bundle.crt'] : []),
  ];
  host.services.create(WICD, {
    command: [PROGRAM, 'controller', ...flags, ...certificates].join(' '),
    startType: 'Automatic',
    description: `OpenShift managed ${WICD}`,
    failureActions: [{ action: 'restart', delayMs: 10 }],
  });
  await host.services.start(WICD);
  await mark(run, node, { annotations: { [DESIRED_VERSION]: release.version } });
  if (!release.features.wicdOwnsNode) {
    await until(run, 'kube-proxy', () => host.services.get('kube-proxy')?.state === 'Running');
    await mark(run, node, { annotations: { [VERSION]: release.version } });
  }
  await until(
    run,
    `the version of ${node}`,
    () => nodeAt(run, host)?.metadata.annotations?.[VERSION] === release.version,
  );
  await liftAzureTaint(run, instance);
  await cordon(run.api, node, false);
  await mark(run, node, { labels: { [UPGRADING]: null } });
}

export async function cleanUp(run: Run, { host, release }: Instance): Promise<void> {
  if (host.services.get(WICD)) {
    await host.services.stop(WICD);
    host.services.delete(WICD);
  }
  if (!release.features.wicdOwnsNode) {
    for (const { name } of host.services.list().reverse()) {
      await host.services.stop(name, { force: true });
      host.services.delete(name);
    }
    const node = nodeAt(run, host);
    return node && mark(run, node.metadata.name, { annotations: { [VERSION]: null } });
  }
  const daemon = payloadFiles(release, run.cluster.settings.platform).find(({ target }) => target === PROGRAM);
  put(host, PROGRAM, daemon?.content ?? '');
  await runOn(run, host, PROGRAM, ['cleanup', ...clusterFlags(run)]);
  await run.cluster.seen.nodes.catchUp();
}
