import { PluginError } from '../errors.ts';
import type { Host } from '../fleet/model/objects.ts';
import type { Snapshot } from '../fleet/model/snapshot.ts';
import { authorizeKey, type HostKeyGoal } from './authorize-key.ts';
import { type ClusterContext, readAgain, withSnapshot } from './context/cluster-context.ts';
import type { ChangeContext } from './engine/action.ts';
import { Planner } from './engine/planner.ts';
import { emptyResult, type HostResult } from './engine/result.ts';
import { plannedResult, runAction, type RunnerOptions } from './engine/runner.ts';
import { asOneRefusal } from './planning/key-guards.ts';
import { byohHosts } from './planning/key-replacements.ts';

/** The BYOH hosts of one `rotate-key`. Each round on them is a run of its own, inside the run that holds the Secret. */
export class KeyHosts {
  /** What the first look found to do. */
  planned: readonly HostResult[] = [];
  readonly #context: ClusterContext;
  readonly #options: RunnerOptions;
  readonly #results = new Map<string, HostResult>();
  readonly #proven = new Set<string>();

  constructor(context: ClusterContext, options: RunnerOptions) {
    this.#context = context;
    this.#options = options;
  }

  get results(): readonly HostResult[] {
    return this.#results.size > 0 ? [...this.#results.values()] : this.planned;
  }

  async look(goal: HostKeyGoal): Promise<void> {
    const planner = new Planner(this.#context, authorizeKey(goal), byohHosts(this.#context.snapshot));
    const all = await planner.planAll(this.#options.timeoutMs);
    await Promise.all(all.map(({ target }) => target.disconnect()));
    this.planned = all.map(plannedResult);
  }

  /** The hosts on which the new key has not logged in during this run. */
  unproven(snapshot: Snapshot): Host[] {
    return byohHosts(snapshot).filter((host) => !this.#proven.has(loginOf(host)));
  }

  /** Throws unless every host has succeeded. Its `api` writes only while the Secret's Lease is ours too. */
  async change({ api, signal }: ChangeContext, goal: HostKeyGoal, choose = byohHosts): Promise<void> {
    const snapshot = await readAgain(this.#context, signal);
    const hosts = choose(snapshot);
    const context = withSnapshot({ ...this.#context, api, signal }, snapshot);
    // A host that is away is no reason for the others to go on taking the old key.
    const options = { ...this.#options, despiteFailedPlans: goal.retire !== undefined };
    const results = await runAction(context, authorizeKey(goal), hosts, options);
    for (const result of results) this.#add(signal.aborted && result.error ? cutShort(result) : result);
    signal.throwIfAborted();
    const failure = asOneRefusal('not every BYOH host could be changed', failuresIn(results));
    if (failure) {
      const hints = [...failure.hints, 'Then run the same command again, which goes on from here.'];
      throw new PluginError(failure.message, { hints, exitCode: failure.exitCode, cause: failure });
    }
    for (const host of hosts) this.#proven.add(loginOf(host));
  }

  #add(result: HostResult): void {
    const earlier = this.#results.get(result.name) ?? emptyResult(result.name, 'unchanged');
    this.#results.set(result.name, {
      ...result,
      outcome: result.outcome === 'unchanged' ? earlier.outcome : result.outcome,
      changes: [...earlier.changes, ...result.changes],
      seconds: Math.round((earlier.seconds + result.seconds) * 10) / 10,
    });
  }
}

export function failuresIn(results: readonly HostResult[]): PluginError[] {
  return results.flatMap(({ outcome, error }) => (outcome === 'failed' && error ? error : []));
}

/** A proof holds for one user at one address. */
function loginOf({ entry, address }: Host): string {
  return JSON.stringify([entry?.address ?? address, entry?.value]);
}

/** The reason is the whole run's, which reports it once. */
function cutShort(result: HostResult): HostResult {
  const changed = result.changes.some(({ state }) => state === 'done');
  return { ...result, outcome: changed ? 'changed' : 'skipped', error: undefined };
}
