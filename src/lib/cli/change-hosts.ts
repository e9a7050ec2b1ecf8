import type { Aim } from '../actions/aim.ts';
import { converge } from '../actions/converge.ts';
import { freePayloadIfHeld } from '../actions/recovery.ts';
import { Run } from '../actions/run.ts';
import { runAction } from '../actions/runner.ts';
import type { Action, Situation } from '../actions/step.ts';
import type { Host } from '../fleet/model.ts';
import { type ChangeFlags, runnerOptions } from './change-flags.ts';
import type { Context } from './context.ts';
import { accessOptions, type HostFlags } from './host-flags.ts';
import { conclude } from './result-view.ts';
import { type Choice, chooseHosts } from './selection.ts';

export type Flags = ChangeFlags & HostFlags & Choice & { payload?: string; 'skip-preflight'?: boolean };

export function withRun<T>(
  context: Context,
  flags: HostFlags & { payload?: string; 'skip-preflight'?: boolean },
  use: (run: Run) => Promise<T>,
): Promise<T> {
  return Run.with(
    context,
    { ...accessOptions(flags), payload: flags.payload, skipPreflight: flags['skip-preflight'] },
    use,
  );
}

/** A host that was not named, but came with `--all` or `-l`, is passed over if it has no Node. */
async function chooseNodes({ context, snapshot }: Run, choice: Choice): Promise<Host[]> {
  const hosts = await chooseHosts(context, snapshot, choice);
  const passedOver = choice.names?.length ? [] : hosts.filter(({ node, machine }) => !node || machine?.deletedAt);
  if (passedOver.length > 0)
    context.terminal.note(
      `Passing over what has no Node or is being deleted: ${passedOver.map(({ name }) => name).join(', ')}`,
    );
  return hosts.filter((host) => !passedOver.includes(host));
}

export async function changeHosts<S extends Situation>(
  context: Context,
  flags: Flags,
  action: Action<S>,
  choose = chooseNodes,
): Promise<void> {
  const hosts = await withRun(context, flags, async (run) =>
    runAction(run, action, await choose(run, flags), runnerOptions(flags)),
  );
  const dryRun = flags['dry-run'];
  await conclude(context.terminal, {
    command: action.name,
    done: action.likeKubectl && !dryRun ? undefined : action.done,
    dryRun,
    output: flags.output,
    hosts,
  });
}

export async function convergeHosts(
  context: Context,
  flags: Flags,
  [name, done]: [string, string],
  aim: Aim,
  choose = chooseNodes,
): Promise<void> {
  return changeHosts(context, flags, converge(name, done, aim), async (run, choice) => {
    const hosts = await choose(run, choice);
    if (aim.files !== undefined) await freePayloadIfHeld(run, runnerOptions(flags));
    return hosts;
  });
}
