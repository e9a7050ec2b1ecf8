import { nodeWhenPresent } from '../../cluster/nodes.ts';
import type { NewService } from '../../fleet/services.ts';
import { cleanupArguments, wicdProgram, type WicdSetting } from '../../fleet/wicd.ts';
import { describeWindowsError } from '../../fleet/windows-errors.ts';
import { type ProgramResult, runProgram } from '../../host/operations/program.ts';
import { startServices } from '../../host/operations/services.ts';
import type { Work } from '../step.ts';
import { serviceFailure, waitFor } from '../waiting.ts';

/** Only the exit code counts: some programs log their success on stderr. */
export async function requireSuccess(
  work: Work,
  what: string,
  { code, output }: ProgramResult,
  services: readonly string[],
): Promise<void> {
  if (code !== 0)
    throw await serviceFailure(
      work,
      `${what} failed on ${work.visit.name}, with exit code ${code}`,
      services,
      output.slice(-5),
    );
}

export async function runWicdCleanup(work: Work, setting: WicdSetting): Promise<void> {
  const reach = await work.visit.reach(work.signal);
  const cleanUp = (): Promise<ProgramResult> => runProgram(reach, wicdProgram, cleanupArguments(setting));
  // With no Node to annotate, it panics after removing a proxy's variables. The second time there are none.
  const first = await cleanUp();
  await requireSuccess(work, "WICD's cleanup", first.code === 0 ? first : await cleanUp(), []);
}

export async function startOrExplain(
  work: Work,
  names: readonly string[],
  define: readonly NewService[] = [],
): Promise<void> {
  if (names.length === 0) return;
  const [failure] = await startServices(await work.visit.reach(work.signal), names, { define });
  if (failure)
    throw await serviceFailure(
      work,
      `${failure.name} did not start on ${work.visit.name}: ${describeWindowsError(failure.code)}`,
      [failure.name],
    );
}

/** The kubelet's own command line says which Node, and so which certificate requests, are this host's. */
export async function learnNodeName(work: Work, { kubeletCommand, hostname }: ProgramResult): Promise<void> {
  // The AWS provider that old kubelets have built in names a Node by its private DNS name.
  const byCloud = /--cloud-provider[= ]aws\b/.test(kubeletCommand)
    ? work.visit.host.machine?.addresses.find(({ type }) => type === 'InternalDNS')?.address
    : undefined;
  const name = (/--hostname-override[= ]"?([^\s"]+)/.exec(kubeletCommand)?.[1] ?? byCloud ?? hostname).toLowerCase();
  work.visit.nodeName ??= name;
  work.visit.kubeletCommand = kubeletCommand;
  await waitFor(work, `the kubelet to register Node ${work.visit.node}`, ['kubelet'], (api) =>
    nodeWhenPresent(api, work.visit.node),
  );
}
