import type { Action, Situation } from '../actions/step.ts';
import { changeHosts, type Flags } from './change-hosts.ts';
import type { Context } from './context.ts';

/** As in kubectl: it never asks, and one node's failure does not stop the others. */
export function changeScheduling<S extends Situation>(
  context: Context,
  flags: Flags,
  action: (say: (line: string) => void) => Action<S>,
): Promise<void> {
  const { terminal } = context;
  const say = (line: string): void =>
    flags.output === undefined && !flags['dry-run'] ? terminal.print(line) : undefined;
  return changeHosts(context, { ...flags, 'keep-going': true }, action(say));
}
