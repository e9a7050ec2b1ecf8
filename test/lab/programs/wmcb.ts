import { INTERNAL_URL } from '../control-plane/index.ts';
import { parseFlags } from './flags.ts';
import type { Context, Program } from './program.ts';

const KUBELET_FLAGS = [
  '--config=c:\\k\\kubelet.conf --bootstrap-kubeconfig=c:\\k\\bootstrap-kubeconfig --kubeconfig=c:\\k\\kubeconfig',
  '--cert-dir=c:\\var\\lib\\kubelet\\pki\\ --windows-service --logtostderr=false --log-file=C:\\var\\log\\kubelet\\kubelet.log',
  '--register-with-taints=os=Windows:NoSchedule --node-labels=node.openshift.io/os_id=Windows',
].join(' ');

/** The Windows Machine Config Bootstrapper. It reports success on stderr, as the early ones did. */
export const wmcb: Program = {
  async run(context) {
    const [command, ...args] = context.args;
    if (command === 'configure-cni') return configureCni(context, args);
    if (command !== 'initialize-kubelet') throw new Error(`unknown command "${command}" for "wmcb"`);
    const rules = { required: ['ignition-file', 'kubelet-path'], optional: context.release.wmcbFlags };
    if (args.includes('--help'))
      return context.log.raw(
        `Flags:\n${[...rules.required, ...(rules.optional ?? [])].map((name) => `  --${name} string\n`).join('')}`,
      );
    const flags = parseFlags(args, rules);
    await initializeKubelet(context, flags.get('ignition-file'), flags.get('kubelet-path')).catch((error: Error) => {
      throw new Error(`could not run bootstrapper: ${error.message}`);
    });
    context.log.info('Bootstrapping completed successfully');
  },
};

async function initializeKubelet(
  { computer: { disk, services }, release }: Context,
  ignitionFile: string,
  kubelet: string,
): Promise<void> {
  const { cloud, ...files } = JSON.parse(disk.read(ignitionFile)) as Record<string, string>;
  if (!files['bootstrap-kubeconfig']?.includes(INTERNAL_URL)) throw new Error('could not parse ignition file');
  const authentication = { x509: { clientCAFile: 'C:\\k\\kubelet-ca.crt' } };
  const conf = {
    kind: 'KubeletConfiguration',
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    cgroupsPerQOS: false,
    serverTLSBootstrap: true,
    authentication,
  };
  disk.makeFolder('C:\\var\\log\\kubelet');
  for (const [name, content] of Object.entries({ ...files, 'kubelet.conf': JSON.stringify(conf) }))
    disk.write(`C:\\k\\${name}`, content);
  const definition = {
    command: `${kubelet} ${KUBELET_FLAGS} --cloud-provider=${cloud}`,
    startType: 'Automatic' as const,
    dependencies: [release.features.docker ? 'docker' : 'containerd'],
  };
  if (services.get('kubelet')) {
    await services.stop('kubelet', { force: true });
    services.configure('kubelet', definition);
  } else services.create('kubelet', definition);
  await services
    .start('kubelet')
    .catch((error: Error) => Promise.reject(new Error(`failed to start kubelet windows service: ${error.message}`)));
}

async function configureCni({ computer: { disk, services }, log }: Context, args: string[]): Promise<void> {
  const flags = parseFlags(args, { required: ['cni-dir', 'cni-config'] });
  disk.require(flags.get('cni-dir'));
  if (/ovn_host_subnet|service_network_cidr/.test(disk.read(flags.get('cni-config'))))
    throw new Error('the CNI configuration is still a template');
  const kubelet = services.get('kubelet');
  if (!kubelet) throw new Error('could not configure CNI: kubelet service is not present');
  const dependents = services.dependents('kubelet').filter((name) => services.get(name)?.state === 'Running');
  await services.stop('kubelet', { force: true });
  services.configure('kubelet', {
    command: `${kubelet.command.replace(/ --network-plugin.*/, '')} --network-plugin=cni`,
  });
  for (const name of ['kubelet', ...dependents.reverse()]) await services.start(name);
  log.info('CNI configuration completed successfully');
}
