import pLimit from 'p-limit';
import type { KubeObject } from '../test/lab/api/objects.ts';
import { paths } from '../test/lab/api/paths.ts';
import type { Bench, Lab } from '../test/lab/index.ts';

export interface QuietCluster {
  lab: Lab;
  /** Leads a command straight to the API server. */
  env: Record<string, string>;
  /** Adds healthy Windows Nodes and their Machines, named `nodeName(2)` and up. */
  growTo: (count: number) => Promise<void>;
}

export const nodeName = (index: number): string => `w${String(index).padStart(4, '0')}`;

/** A healthy cluster that is only the real API server. The stand-ins would take the machine's time. */
export async function quietCluster(bench: Bench): Promise<QuietCluster> {
  const lab = await bench.load({ scenario: 'healthy', release: 'newest' });
  const { api, url, ca, userToken: token } = lab.cluster.controlPlane;
  await lab.stop();
  // The release's kubelet is newer than this server, and every Node would be reported for that.
  const { gitVersion: kubeletVersion } = await api.read<{ gitVersion: string }>('/version');
  for (const name of ['win-a', 'win-b']) await api.patchStatus(paths.nodes(name), { nodeInfo: { kubeletVersion } });
  const models = await Promise.all([api.read(paths.nodes('win-a')), api.read(paths.machines('win-a'))]);
  async function addNode(index: number): Promise<void> {
    const [node, machine] = models.map((model): KubeObject => {
      const copy = JSON.parse(
        JSON.stringify(model)
          .replaceAll('win-a', nodeName(index))
          .replaceAll('198.18.0.1', `198.18.${1 + (index >> 8)}.${index & 255}`),
      );
      return { ...copy, metadata: { ...copy.metadata, uid: undefined, resourceVersion: undefined } };
    }) as [KubeObject, KubeObject];
    await Promise.all([api.create(paths.nodes(), node), api.create(paths.machines(), machine)]);
    await api.patchStatus(paths.machines(nodeName(index)), { status: machine.status });
  }
  let nodes = 2;
  return {
    lab,
    env: { KUBECONFIG: lab.laptop.writeKubeconfig('direct', { server: url, ca, token }) },
    growTo: async (count) => {
      const added = Array.from({ length: count - nodes }, () => nodes++);
      await pLimit(16).map(added, addNode);
    },
  };
}
