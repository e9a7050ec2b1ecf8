import type { Command } from '@oclif/core';
import { UsageError } from '../../errors.ts';
import { globalFlags } from '../flags/global.ts';
import { toOclifArgv } from '../framework/kubectl-syntax.ts';

export interface CommandLine {
  argv: readonly string[];
  /** The command's own. */
  flags: Record<string, Command.Flag>;
}

/** These say how to print, or are given anew. So are the connection flags: the pod has its service account. */
const usedHere = ['as-job', 'image', 'output', 'yes', 'script', 'filename', 'column'];

const refusals: Partial<Record<string, string>> = {
  identity: "No private key goes into a Job. It logs in with the cluster's key.",
  jump: "The pod has none of your keys for a bastion. It reaches hosts directly, or through the operator's pod.",
  'ssh-config': "That file stays on this computer. The pod reaches hosts directly, or through the operator's pod.",
  payload: "That folder stays on this computer. The pod takes the payload from the operator's pod.",
  'in-job': 'The Job gives that to its own pods.',
};

/** The flags and the names that the pod is given as they were typed. Refuses a flag that cannot work there. */
export function podArguments({ argv, flags }: CommandLine): { options: string[]; names: string[] } {
  const words = toOclifArgv(argv, { ...globalFlags, ...flags });
  const end = words.indexOf('--');
  const options = words.slice(0, end).flatMap((word) => {
    const [name = ''] = word.slice(2).split('=');
    if (usedHere.includes(name) || (name in globalFlags && !['v', 'request-timeout'].includes(name))) return [];
    const flag = flags[name];
    const namesFile = flag?.type === 'option' && ['FILE', 'DIR', 'KEY'].includes(String(flag.helpValue));
    const refusal = refusals[name] ?? (namesFile ? 'What it names stays on this computer.' : undefined);
    if (refusal)
      throw new UsageError(`${flag?.char ? `-${flag.char}` : `--${name}`} cannot be used with --as-job`, {
        hints: [refusal],
      });
    return !flag && name.startsWith('no-') ? `--${name.slice(3)}=false` : word;
  });
  return { options, names: words.slice(end + 1) };
}
