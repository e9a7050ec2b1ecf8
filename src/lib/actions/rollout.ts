import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import * as v from 'valibot';
import type { Api } from '../cluster/api.ts';
import { paths } from '../cluster/paths.ts';
import { leaseName } from '../fleet/host-lease.ts';
import type { Host } from '../fleet/model.ts';
import { parseMetadata } from '../fleet/parse/metadata.ts';

const annotation = 'oc-windows/rollout';
/** After this long, the same command is a new wish and not a second try. */
const lifeMs = 12 * 3_600_000;

const recordSchema = v.object({
  version: v.literal(1),
  command: v.string(),
  changedAt: v.number(),
  /** Hosts go by the names of their Leases. */
  done: v.array(v.string()),
  /** Each host's boot time just before it was told to reboot. */
  bootTimes: v.record(v.string(), v.number()),
});

type Progress = v.InferOutput<typeof recordSchema>;

/** How far one command has got with one choice of hosts. It is kept in the cluster until all are done. */
export class Rollout {
  readonly #api: Api;
  readonly #namespace: string;
  readonly #name: string;
  readonly #inTurn = pLimit(1);
  #progress: Progress;

  private constructor(api: Api, namespace: string, name: string, progress: Progress) {
    this.#api = api.withSignal(new AbortController().signal);
    this.#namespace = namespace;
    this.#name = name;
    this.#progress = progress;
  }

  static async open(
    api: Api,
    namespace: string,
    command: string,
    selection: string,
    startOver: boolean,
  ): Promise<Rollout> {
    const name = `oc-windows.rollout.${createHash('sha256')
      .update(`${command},${selection}`)
      .digest('hex')
      .slice(0, 12)}`;
    const raw = startOver ? undefined : await api.get(paths.leases(namespace, name));
    const stored = v.safeParse(
      v.pipe(v.string(), v.parseJson(), recordSchema),
      raw && parseMetadata(raw).annotations[annotation],
    );
    const fresh: Progress = { version: 1, command, changedAt: api.now(), done: [], bootTimes: {} };
    return new Rollout(
      api,
      namespace,
      name,
      stored.success && api.now() - stored.output.changedAt < lifeMs ? stored.output : fresh,
    );
  }

  isDone(host: Host): boolean {
    return this.#progress.done.includes(leaseName(host));
  }

  bootTimeOf(host: Host): number | undefined {
    return this.#progress.bootTimes[leaseName(host)];
  }

  markDone(host: Host): Promise<void> {
    return this.#save(({ done }) => ({ done: [...done, leaseName(host)] }));
  }

  noteBootTime(host: Host, bootTime: number): Promise<void> {
    return this.#save(({ bootTimes }) => ({ bootTimes: { ...bootTimes, [leaseName(host)]: bootTime } }));
  }

  finish(): Promise<void> {
    return this.#api.delete(paths.leases(this.#namespace, this.#name));
  }

  #save(edit: (progress: Progress) => Partial<Progress>): Promise<void> {
    return this.#inTurn(async () => {
      this.#progress = { ...this.#progress, ...edit(this.#progress), changedAt: this.#api.now() };
      const metadata = {
        name: this.#name,
        labels: { [annotation]: 'true' },
        annotations: { [annotation]: JSON.stringify(this.#progress) },
      };
      const path = paths.leases(this.#namespace, this.#name);
      const found = await this.#api.get(path);
      const lease = {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { ...metadata, resourceVersion: found && parseMetadata(found).resourceVersion },
      };
      await (found ? this.#api.replace(path, lease) : this.#api.create(paths.leases(this.#namespace), lease));
    });
  }
}
