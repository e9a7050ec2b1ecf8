import { symlinkSync } from 'node:fs';
import { win32 } from 'node:path';
import { obtainCertificate, storedCertificate } from '../api/certificate.ts';
import { Api } from '../api/client.ts';
import { type Access, readKubeconfig, withCertificate } from '../api/kubeconfig.ts';
import { type Flags, parseFlags, peekFlag } from '../flags.ts';
import { connectToServices, type Context, type Program } from '../program.ts';
import { cleanup } from './cleanup.ts';
import { Cluster } from './cluster.ts';
import { control } from './controller.ts';
import { reconcileServices } from './services.ts';

const commonFlags = ({ release }: Context): string[] => [
  ...(release.features.wicdKubeconfig ? ['kubeconfig'] : ['api-server', 'sa-ca', 'sa-token']),
  'namespace',
];
const SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1 };

export const wicd: Program = {
  /** klog starts a file for each run, and points a link at it. */
  logFile({ computer: { disk, hostname }, args, pid }) {
    const folder = peekFlag(args, 'log-dir');
    if (!folder) return undefined;
    const link = win32.join(folder, 'windows-instance-config-daemon.exe.INFO');
    const started = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
    const name = `windows-instance-config-daemon.exe.${hostname}.SYSTEM.log.INFO.${started}.${pid}`;
    disk.requireFolderOf(link);
    disk.remove(link);
    symlinkSync(name, disk.real(link));
    return win32.join(folder, name);
  },

  async run(context) {
    const [command, ...args] = context.args;
    if (command === 'bootstrap') return bootstrap(context, args);
    if (command === 'cleanup')
      return cleanup(context, connect(context, parseFlags(args, { required: commonFlags(context) })));
    if (command === 'controller') return controller(context, args);
    throw new Error(`unknown command "${command}" for "wicd.exe"`);
  },
};

function readAccess({ computer: { disk } }: Context, flags: Flags): Access {
  if (flags.has('kubeconfig')) return readKubeconfig(disk, flags.get('kubeconfig'));
  return {
    server: flags.get('api-server'),
    ca: disk.read(flags.get('sa-ca')),
    token: disk.read(flags.get('sa-token')),
  };
}

function connect(context: Context, flags: Flags, access = readAccess(context, flags)): Cluster {
  const api = new Api(context, access);
  return new Cluster(api, flags.get('namespace'));
}

async function bootstrap(context: Context, args: string[]): Promise<void> {
  const flags = parseFlags(args, { required: [...commonFlags(context), 'desired-version'] });
  const cluster = connect(context, flags);
  context.log.info('bootstrapping Windows instance');
  const { services } = await cluster.manifest(flags.get('desired-version'));
  await reconcileServices(
    context,
    services.filter((service) => service.bootstrap),
  );
}

async function controller(context: Context, args: string[]): Promise<void> {
  const { wicdCertificates, wicdKubeconfig } = context.release.features;
  const flags = parseFlags(args, {
    required: [
      ...commonFlags(context),
      'log-dir',
      ...(wicdKubeconfig ? ['ca-bundle'] : []),
      ...(wicdCertificates ? ['cert-dir', 'cert-duration'] : []),
    ],
    optional: wicdCertificates ? ['log-file-max-size'] : [],
    switches: ['windows-service'],
  });
  const lifetime = wicdCertificates ? seconds(flags.get('cert-duration')) : undefined;
  connectToServices(context, flags.has('windows-service')).reportRunning();
  context.log.info('service controller running');

  let access = readAccess(context, flags);
  const node = await connect(context, flags, access).ownNode(context);
  if (!node) throw new Error('could not find node object associated with this instance');
  if (wicdCertificates) {
    const file = win32.join(flags.get('cert-dir'), 'wicd-client-current.pem');
    context.computer.disk.makeFolder(flags.get('cert-dir'));
    const pem =
      storedCertificate(context, file) ??
      (await obtainCertificate(context, new Api(context, access), {
        file,
        organization: 'system:wicd-nodes',
        commonName: `system:wicd-node:${node.metadata.name}`,
        signerName: 'kubernetes.io/kube-apiserver-client',
        usages: ['digital signature', 'client auth', 'key encipherment'],
        expirationSeconds: lifetime,
      }));
    access = withCertificate(access, pem);
  }
  await control(context, connect(context, flags, access), node.metadata.name, flags.get('ca-bundle'));
}

function seconds(duration: string): number {
  const [, count, unit = ''] = /^(\d+)([hms])$/.exec(duration) ?? [];
  if (!SECONDS[unit]) throw new Error(`invalid cert-duration ${duration}`);
  return Number(count) * SECONDS[unit];
}
