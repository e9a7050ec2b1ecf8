import { Flags, type Interfaces } from '@oclif/core';
import type { RunnerOptions } from '../../actions/engine/runner.ts';
import { UsageError } from '../../errors.ts';
import type { DrainOptions } from '../../fleet/rules/drain.ts';
import type { Choice } from '../../fleet/rules/host-selection.ts';
import { parseSelector } from '../../fleet/rules/label-selector.ts';
import { outputFlag } from '../output/formats.ts';
import { selectionFlags } from '../selection/hosts.ts';
import { hostFlags } from './host.ts';
import { dryRunFlag, durationFlag } from './values.ts';

export function timeoutFlag(defaultMs: number): Interfaces.OptionFlag<number> {
  return durationFlag({
    summary: 'How long each host may take, apart from waiting for its turn. 0 is for ever',
    default: defaultMs,
  });
}

/** The flags of every command that changes things. */
export const changeFlags = {
  'dry-run': dryRunFlag,
  yes: hostFlags.yes,
  timeout: timeoutFlag(30 * 60_000),
  output: outputFlag(),
};

const maxUnavailableFlag = Flags.custom<RunnerOptions['maxUnavailable']>({
  parse(text) {
    const [, amount, percent] = /^([1-9]\d{0,5})(%?)$/.exec(text) ?? [];
    if (amount === undefined || (percent && Number(amount) > 100))
      throw new UsageError(`--max-unavailable takes a count such as 2 or a share such as 25%, not "${text}"`);
    return Promise.resolve({ amount: Number(amount), percent: percent === '%' });
  },
});

const many = { helpGroup: 'MANY HOSTS' };

export const paceFlags = {
  parallel: Flags.integer({
    ...many,
    helpValue: 'N',
    min: 1,
    default: 5,
    summary: 'How many hosts at once, for work that takes no node down',
  }),
  'max-unavailable': maxUnavailableFlag({
    ...many,
    helpValue: 'N|N%',
    summary: 'How many Windows nodes may be down at once, those that already are included. 1 unless told',
  }),
  'keep-going': Flags.boolean({ ...many, summary: 'Go on with the other hosts after one has failed' }),
};

export const startOverFlag = Flags.boolean({
  ...many,
  summary: 'Do it again on the hosts that an unfinished run of this command has done',
});

export type ChangeFlags = Interfaces.InferredFlags<typeof changeFlags> &
  Partial<Interfaces.InferredFlags<typeof paceFlags>> & { 'start-over'?: boolean };

export function runnerOptions(flags: ChangeFlags & Choice): RunnerOptions {
  const { names = [], all, selector, machineset } = flags;
  const selection =
    all || selector !== undefined || machineset !== undefined ? JSON.stringify({ selector, machineset }) : undefined;
  return {
    selection,
    aloneGoesAhead: selection === undefined && names.length <= 1 && flags['max-unavailable'] === undefined,
    timeoutMs: flags.timeout || Infinity,
    parallel: flags.parallel ?? 1,
    maxUnavailable: flags['max-unavailable'] ?? { amount: 1, percent: false },
    keepGoing: flags['keep-going'] ?? false,
    startOver: flags['start-over'],
  };
}

const drain = { helpGroup: 'DRAIN' };

/** kubectl's drain flags. Where draining is a step of another command, DaemonSets are ignored unless told otherwise. */
export const drainFlags = {
  force: Flags.boolean({ ...drain, summary: 'Evict pods that have no controller too' }),
  'ignore-daemonsets': Flags.boolean({
    ...drain,
    default: true,
    summary: "Leave DaemonSets' pods where they are. On unless told",
  }),
  'delete-emptydir-data': Flags.boolean({
    ...drain,
    summary: 'Evict pods that have an emptyDir too, and lose its data',
  }),
  'grace-period': Flags.integer({
    ...drain,
    helpValue: 'SECONDS',
    default: -1,
    summary: "How long each pod gets to end. Negative is the pod's own",
  }),
  'pod-selector': Flags.string({ ...drain, helpValue: 'SELECTOR', summary: 'Evict only the pods with these labels' }),
  'disable-eviction': Flags.boolean({
    ...drain,
    summary: 'Delete pods instead, which passes over PodDisruptionBudgets',
  }),
  'skip-wait-for-delete-timeout': Flags.integer({
    ...drain,
    helpValue: 'SECONDS',
    default: 0,
    summary: 'Do not wait for a pod that has been terminating for longer than this',
  }),
  'chunk-size': Flags.integer({
    ...drain,
    helpValue: 'N',
    min: 0,
    default: 500,
    summary: 'List pods this many at a time',
  }),
};

/** The flags of the commands that log in to nodes and may drain them. */
export const nodeChangeFlags = { ...selectionFlags, ...changeFlags, ...paceFlags, ...hostFlags, ...drainFlags };

export function drainOptions(flags: Interfaces.InferredFlags<typeof drainFlags>): DrainOptions {
  const podSelector = flags['pod-selector'] || undefined;
  if (podSelector !== undefined) parseSelector(podSelector);
  return {
    podSelector,
    force: flags.force ?? false,
    ignoreDaemonSets: flags['ignore-daemonsets'] ?? false,
    deleteEmptyDirData: flags['delete-emptydir-data'] ?? false,
    gracePeriod: flags['grace-period'],
    disableEviction: flags['disable-eviction'] ?? false,
    skipWaitForDeleteSeconds: flags['skip-wait-for-delete-timeout'],
    chunkSize: flags['chunk-size'],
  };
}
