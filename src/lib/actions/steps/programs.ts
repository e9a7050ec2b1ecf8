import { nodeWhenPresent } from '../../cluster/resources/nodes.ts';
import type { NewService } from '../../fleet/desired/services.ts';
import { cleanupArguments, wicdProgram, type WicdSetting } from '../../fleet/desired/wicd.ts';
import { describeWindowsError } from '../../fleet/model/windows-errors.ts';
import { type ProgramResult, runProgram } from '../../host/operations/program.ts';
import { type Explanations, type StartFailure, startServices } from '../../host/operations/services.ts';
import type { ChangeContext } from '../engine/action.ts';
import { serviceFailure, waitFor } from './waiting.ts';

/** Only the exit code counts: some programs log their success on stderr. */
export async function requireSuccess(
  context: ChangeContext,
  what: string,
  { code, output }: ProgramResult,
  services: readonly string[],
): Promise<void> {
  if (code === 0) return;
  const message = `${what} failed on ${context.target.name}, with exit code ${code}`;
  throw await serviceFailure(context, message, services, output.slice(-5));
}

export async function runWicdCleanup(context: ChangeContext, setting: WicdSetting): Promise<void> {
  const remote = await context.connect();
  const cleanUp = (): Promise<ProgramResult> => runProgram(remote, wicdProgram, cleanupArguments(setting));
  // With no Node to annotate, it panics after removing a proxy's variables. The second time there are none.
  const first = await cleanUp();
  await requireSuccess(context, "WICD's cleanup", first.code === 0 ? first : await cleanUp(), []);
}

export async function startOrExplain(
  context: ChangeContext,
  names: readonly string[],
  define: readonly NewService[] = [],
): Promise<void> {
  if (names.length === 0) return;
  const [failure] = await startServices(await context.connect(), names, { define });
  if (failure) throw await startFailure(context, failure);
}

export function startFailure(
  context: ChangeContext,
  { name, code }: StartFailure,
  seen?: Explanations,
): Promise<Error> {
  const message = `${name} did not start on ${context.target.name}: ${describeWindowsError(code)}`;
  return serviceFailure(context, message, seen ?? [name]);
}

export function warnOfEnded({ terminal, target }: ChangeContext, ended: readonly string[]): void {
  if (ended.length > 0) terminal.warn(`${target.name}: ${ended.join(', ')} would not stop, so its process was ended`);
}

/** The kubelet's own command line says which Node, and so which certificate requests, are this host's. */
export async function learnNodeName(
  context: ChangeContext,
  { kubeletCommand, hostname }: ProgramResult,
): Promise<void> {
  // The AWS provider that old kubelets have built in names a Node by its private DNS name.
  const byCloud = /--cloud-provider[= ]aws\b/.test(kubeletCommand)
    ? context.target.host.machine?.addresses.find(({ type }) => type === 'InternalDNS')?.address
    : undefined;
  const name = (/--hostname-override[= ]"?([^\s"]+)/.exec(kubeletCommand)?.[1] ?? byCloud ?? hostname).toLowerCase();
  context.target.bootstrapped(name, kubeletCommand);
  await waitFor(context, `the kubelet to register Node ${context.target.node}`, ['kubelet'], (api) =>
    nodeWhenPresent(api, context.target.node),
  );
}
