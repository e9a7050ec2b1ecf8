import * as v from 'valibot';
import { pause } from '../../abortable.ts';
import { PluginError } from '../../errors.ts';
import { processSchema } from '../../fleet/model/host-lease.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { tryParseJson } from '../../fleet/parse/schema.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';
import { type Patch, updateObject } from '../client/update.ts';
import { readHostLeases, thisProcess } from '../resources/leases.ts';

const annotation = 'oc-windows/attempts';
const pollMs = 2000;

const recordSchema = v.object({
  version: v.literal(1),
  /** The Job's, so that a copy of the Job starts afresh. */
  uid: v.string(),
  /** One for each pod that has begun the work. */
  processes: v.array(processSchema),
  outcome: v.optional(v.picklist(['succeeded', 'failed'])),
});

type Attempts = v.InferOutput<typeof recordSchema>;
type Process = Attempts['processes'][number];
type Outcome = NonNullable<Attempts['outcome']>;

/** What the pods of one Job tell each other, in an annotation on it. */
export class JobRecord {
  readonly #api: Api;
  readonly #namespace: string;
  readonly #name: string;
  readonly #process: Process;

  constructor(api: Api, namespace: string, name: string, process = thisProcess()) {
    this.#api = api;
    this.#namespace = namespace;
    this.#name = name;
    this.#process = process;
  }

  /** Waits until no earlier pod holds a Lease, and signs in. If one has ended the work, gives its outcome instead. */
  async begin(waiting: (holder: string) => void, signal: AbortSignal): Promise<{ since: number; outcome?: Outcome }> {
    for (; ; await pause(pollMs, signal)) {
      let begun: { since: number; outcome?: Outcome } | undefined;
      const exists = await updateObject(this.#api, this.#path, async (raw) => {
        const record = this.#parse(raw);
        const holder = record.outcome ? undefined : await this.#holderAmong(record.processes);
        begun = holder ? undefined : { since: parseMetadata(raw).createdAt, outcome: record.outcome };
        if (holder) waiting(holder);
        if (holder ?? record.outcome) return undefined;
        return stored({ ...record, processes: [...record.processes, this.#process] });
      });
      if (!exists) throw new PluginError(`there is no Job ${this.#name} in namespace ${this.#namespace}`);
      if (begun) return begun;
    }
  }

  /** Gives false if a later pod has signed in, and so is the one to say how it ends. */
  async end(outcome: Outcome): Promise<boolean> {
    let isLast = true;
    await updateObject(this.#api, this.#path, (raw) => {
      const record = this.#parse(raw);
      isLast = isSame(record.processes.at(-1) ?? this.#process, this.#process);
      return isLast && !record.outcome ? stored({ ...record, outcome }) : undefined;
    });
    return isLast;
  }

  get #path(): string {
    return paths.jobs(this.#namespace, this.#name);
  }

  async #holderAmong(processes: readonly Process[]): Promise<string | undefined> {
    const leases = await readHostLeases(this.#api, this.#namespace);
    return leases.find(
      ({ abandoned, record }) => !abandoned && record && processes.some((each) => isSame(each, record.process)),
    )?.holder;
  }

  #parse(raw: unknown): Attempts {
    const { uid, annotations } = parseMetadata(raw);
    const record = tryParseJson(recordSchema, annotations[annotation]);
    if (!record && annotation in annotations)
      throw new PluginError(`the annotation ${annotation} of Job ${this.#name} cannot be read`, {
        hints: ['It says whether the work is done. Delete the Job, and create it again.'],
      });
    return record?.uid === uid ? record : { version: 1, uid, processes: [] };
  }
}

function isSame(a: Process, b: Process): boolean {
  return a.computer === b.computer && a.pid === b.pid;
}

function stored(record: Attempts): Patch {
  return { metadata: { annotations: { [annotation]: JSON.stringify(record) } } };
}
