import { X509Certificate } from 'node:crypto';
import { Api, type Node } from './api/client.ts';
import { readKubeconfig } from './api/kubeconfig.ts';
import { type FlagRules, parseFlags, peekFlag } from './flags.ts';
import { connectToServices, type Context, type Program } from './program.ts';
import { poll, untilStopped } from './waiting.ts';

export const OVERLAY_NETWORK = 'OVNKubernetesHybridOverlayNetwork';

const SUBNET = 'k8s.ovn.org/hybrid-overlay-node-subnet';
const GATEWAY_MAC = 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac';

const FLAGS: FlagRules = {
  required: ['node', 'bootstrap-kubeconfig', 'cert-dir'],
  optional: ['cert-duration', 'logfile', 'loglevel', 'k8s-apiserver', 'k8s-cacert', 'hybrid-overlay-vxlan-port'],
  switches: ['windows-service'],
};

const OLD_FLAGS: FlagRules = {
  required: ['node', 'k8s-kubeconfig'],
  optional: ['logfile', 'hybrid-overlay-vxlan-port'],
  switches: ['windows-service'],
};

export const overlay: Program = {
  logFile: ({ args }) => peekFlag(args, 'logfile'),

  async run(context) {
    const { computer, args, log } = context;
    const flags = parseFlags(args, context.release.features.wicdKubeconfig ? FLAGS : OLD_FLAGS);
    const service = connectToServices(context, flags.has('windows-service'));
    computer.disk.require(flags.get('cert-dir'));
    const access = readKubeconfig(computer.disk, flags.get('bootstrap-kubeconfig') || flags.get('k8s-kubeconfig'));
    if (flags.has('k8s-apiserver')) access.server = flags.get('k8s-apiserver');
    if (flags.has('k8s-cacert')) new X509Certificate((access.ca = computer.disk.read(flags.get('k8s-cacert'))));
    const api = new Api(context, access);
    const path = `/api/v1/nodes/${flags.get('node')}`;

    // With the subnet at hand it reports Running only after the drop, so whoever started it over SSH is always cut off.
    const subnet = await poll(context, async () => {
      const found = await api.get<Node>(path).catch((error: Error) => log.error(error.message));
      const given = found?.metadata.annotations?.[SUBNET];
      if (!given) service.reportRunning();
      if (found && !given) log.info(`Waiting for the annotation ${SUBNET}`);
      return given;
    });
    makeNetworks(context, subnet);
    service.reportRunning();
    await poll(context, () => api.patch(path, { metadata: { annotations: { [GATEWAY_MAC]: gatewayMac(context) } } }));
    log.info(`Network ${context.release.overlay.network} is up with subnet ${subnet}`);
    await untilStopped(context);
  },
};

function makeNetworks(
  {
    computer,
    release: {
      overlay: { network },
    },
  }: Context,
  subnet: string,
): void {
  const { hns } = computer;
  const foreign = hns.networks.find(({ name }) => !name.endsWith(network));
  if (foreign) throw new Error(`cannot create ${network}: the adapter is bound to the network ${foreign.name}`);
  if (!hns.network(`Base${network}`)) hns.createNetwork(`Base${network}`, '100.64.0.0/30');
  if (hns.network(network)?.subnet !== subnet) {
    hns.removeNetwork(network);
    hns.createNetwork(network, subnet);
  }
  computer.dropConnections();
}

function gatewayMac({ computer }: Context): string {
  const octets = computer.options.address.split('.').slice(1);
  return ['00', '15', '5D', ...octets.map((octet) => Number(octet).toString(16).padStart(2, '0').toUpperCase())].join(
    '-',
  );
}
