import { readServiceNetwork } from '../../../cluster/host-inputs.ts';
import { nodeWhen, requireNode } from '../../../cluster/resources/nodes.ts';
import { PluginError } from '../../../errors.ts';
import { defenderNote } from '../../../fleet/desired/containerd.ts';
import type { DesiredFiles, GeneratedFile } from '../../../fleet/desired/desired-files.ts';
import { clusterDnsOf } from '../../../fleet/desired/files/inputs.ts';
import { cniTemplatePaths, placePayload } from '../../../fleet/desired/files/placements.ts';
import { folders } from '../../../fleet/desired/files/places.ts';
import { logFolder } from '../../../fleet/desired/host-layout.ts';
import {
  cniConfig,
  cniConfigFile,
  wmcbDefinitions,
  wmcbProgram,
  wmcbServices,
  type WmcbSetting,
} from '../../../fleet/desired/wmcb.ts';
import { wmcbFlagFaults } from '../../../fleet/drift/kubelet-flags.ts';
import { type HostFacts, serviceOn } from '../../../fleet/model/host-facts.ts';
import { internalIp, subnetOf } from '../../../fleet/model/hosts.ts';
import { annotations } from '../../../fleet/model/names.ts';
import type { Host, Node } from '../../../fleet/model/objects.ts';
import { required } from '../../../fleet/model/snapshot.ts';
import { overlayNames } from '../../../fleet/operator/overlay-names.ts';
import { installStaged } from '../../../host/operations/files.ts';
import { makeSourceVip, type ProgramResult, runProgram, runWmcbBootstrap } from '../../../host/operations/program.ts';
import { stopServices } from '../../../host/operations/services.ts';
import type { ChangeContext } from '../../engine/action.ts';
import { wmcbRules } from '../../planning/generation-rules.ts';
import type { Observed } from '../../planning/observed.ts';
import type { NodeState } from '../../planning/state.ts';
import { keepsOldFiles } from '../files.ts';
import { learnNodeName, requireSuccess, startOrExplain } from '../programs.ts';
import { sendFiles } from '../staging.ts';
import { waitFor } from '../waiting.ts';
import type { Generation } from './generation.ts';

/** The payload says what the overlay is called. Without one, the host does. */
function settingOf(
  { operator, platform, snapshot }: Omit<Observed, 'host'>,
  { node }: Host,
  facts: HostFacts,
  desired?: DesiredFiles,
  kubeletCommand = serviceOn(facts, 'kubelet')?.command ?? '',
): WmcbSetting {
  const names =
    overlayNames.find(({ service }) =>
      desired ? desired.files.some(({ services }) => services.includes(service)) : serviceOn(facts, service),
    ) ?? overlayNames[0];
  return {
    operator,
    platform,
    needsNodeManager: platform === 'Azure' && /--cloud-provider[= ]external/.test(kubeletCommand),
    overlay: names.service,
    vxlanPort: required(snapshot, 'hybridOverlay').vxlanPort,
    node: node?.name,
    subnet: node && subnetOf(node),
  };
}

function startStage(context: ChangeContext, setting: WmcbSetting, stage: 'first' | 'node' | 'network'): Promise<void> {
  const services = wmcbDefinitions(setting).filter((service) => service.stage === stage);
  return startOrExplain(
    context,
    services.map(({ name }) => name),
    services,
  );
}

/** Only wmcb can write the kubelet's command line, since it takes some of the flags from the worker ignition. */
function bootstraps({ diff, facts, platform }: NodeState): boolean {
  const kubelet = serviceOn(facts, 'kubelet');
  const needsKubelet = !kubelet || wmcbFlagFaults(kubelet.command, platform).length > 0;
  return diff.setup.rebuild || diff.version.upgrade || (diff.services.define.length > 0 && needsKubelet);
}

export const wmcb: Generation = {
  rules: wmcbRules,

  async desiredFiles(context, { node }) {
    const payload = await context.sources.payload();
    const files = [
      ...placePayload(context.operator, payload, context.platform),
      ...(node && subnetOf(node) ? [await cniConfigOf(context, node)] : []),
    ];
    const logs = [
      'kube-proxy',
      'hybrid-overlay-node',
      ...(context.operator.contract.containerd ? ['containerd'] : []),
    ].map(logFolder);
    return { files, folders: [folders.k, folders.temp, `${folders.cni}\\config`, ...logs], ownedFolders: [] };
  },

  desiredServices: (context, host, facts, desired) => wmcbServices(settingOf(context, host, facts, desired)),

  steps: {
    bootstrap: (state) =>
      bootstraps(state) && {
        id: 'bootstrap',
        startsServices: true,
        summary: 'Start the kubelet, through wmcb',
        details: state.operator.contract.containerd ? [defenderNote] : [],
        async apply(context) {
          const { api, connect } = context;
          const { host, snapshot, facts, desired } = state;
          const { platform, internalApiUrl } = required(snapshot, 'infrastructure');
          const nodeIp =
            host.source === 'byoh' && platform === 'None' ? (host.entry?.resolved?.[0] ?? host.address) : undefined;
          const flags = [
            `--cluster-dns=${clusterDnsOf(await readServiceNetwork(api))}`,
            `--platform-type=${platform}`,
            ...(nodeIp ? [`--node-ip=${nodeIp}`] : []),
          ];
          await startStage(context, settingOf(state, host, facts, desired), 'first');
          const result = await runWmcbBootstrap(
            await connect(),
            `https://${new URL(internalApiUrl).hostname}:22623/config/worker`,
            flags,
          );
          await requireSuccess(context, 'wmcb initialize-kubelet', result, ['kubelet']);
          await learnNodeName(context, result);
        },
      },

    startServices: (state) =>
      (bootstraps(state) || state.diff.services.define.length > 0) && {
        id: 'configure-network',
        startsServices: true,
        summary: 'Start the overlay, configure CNI and start kube-proxy',
        apply: (context) => configureNetwork(context, state),
      },
  },
};

async function configureNetwork(context: ChangeContext, state: NodeState): Promise<void> {
  const { host, facts, desired, operator } = state;
  const { api, target, connect } = context;
  const remote = await connect();
  const node = await waitFor(context, 'OVN to give the Node a subnet', [], (api) =>
    nodeWhen(api, target.node, (node) => subnetOf(node) !== undefined),
  );
  const setting = settingOf(state, { ...host, node }, facts, desired, target.kubeletCommand);
  await startStage(context, setting, 'first');
  await startStage(context, setting, 'node');
  const vip = await waitFor(context, "the overlay's HNS networks", [setting.overlay], async (api, signal) => {
    await nodeWhen(api, node.name, (current) => annotations.gatewayMac in current.annotations);
    for (;;) {
      const made = await makeSourceVip({ ...remote, signal }, 20);
      if (made) return made;
    }
  });
  const file = await cniConfigOf(context, await requireNode(api, node.name), vip.network);
  await sendFiles(context, [file]);
  await installStaged(remote, { files: [file], final: !keepsOldFiles(state) });
  if (!operator.contract.containerd)
    await requireSuccess(context, 'wmcb configure-cni', await configureCni(context, setting), ['kubelet']);
  await startStage(context, setting, 'node');
  await startStage(context, { ...setting, network: vip.network, sourceVip: vip.address }, 'network');
}

/** It restarts the kubelet, and so the overlay, which drops SSH and would end it half way. The dependents stop first. */
async function configureCni({ connect }: ChangeContext, { overlay }: WmcbSetting): Promise<ProgramResult> {
  const remote = await connect();
  await stopServices(remote, ['kube-proxy', overlay]);
  return runProgram(remote, wmcbProgram, ['configure-cni', `--cni-dir=${folders.cni}\\`, `--cni-config=${cniConfig}`]);
}

async function cniConfigOf(
  { api, signal, sources }: Pick<ChangeContext, 'api' | 'signal' | 'sources'>,
  node: Node,
  network?: string,
): Promise<GeneratedFile> {
  const payload = await sources.payload();
  const file = payload.files.find(({ path }) => cniTemplatePaths.includes(path));
  if (!file) throw new PluginError(`the payload from ${payload.origin} has no ${cniTemplatePaths.join(' or ')}`);
  const [template, serviceNetwork] = await Promise.all([payload.readText(file, signal), readServiceNetwork(api)]);
  return cniConfigFile(template, {
    network,
    serviceNetwork,
    subnet: subnetOf(node) ?? '',
    address: internalIp(node.addresses) ?? '',
  });
}
