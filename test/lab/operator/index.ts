import { setMaxListeners } from 'node:events';
import { catchUp, type Cluster } from '../cluster/cluster.ts';
import type { Container } from '../front/container.ts';
import { waitFor } from '../wait.ts';
import type { Image } from './image.ts';
import { OperatorLog } from './log.ts';
import { isWatched } from './machines.ts';
import { remakeEndpoints } from './metrics.ts';
import { INSTANCES, OPERATOR } from './names.ts';
import type { Deed, Run, Troubles } from './run.ts';
import { publishServices } from './services-map.ts';
import { type Queues, startWatches } from './watches.ts';

/** The stand-in for the operator, with all its destructive reactions. It runs while its Deployment has a pod. */
export class Operator {
  readonly deeds: Deed[] = [];
  readonly troubles: Troubles = { overlooked: new Set(), lightSleeper: false, leavesKubeletRunning: new Set() };
  readonly image: Image;
  /** The name of its pod, while it has one. */
  pod: string | undefined;
  readonly #cluster: Cluster;
  #life: { run: Run; queues: Queues; end: AbortController } | undefined;

  constructor(cluster: Cluster, image: Image) {
    this.#cluster = cluster;
    this.image = image;
  }

  /** Its present life, which a scenario borrows to do part of its work. */
  get run(): Run {
    if (!this.#life) throw new Error('the operator is not running');
    return this.#life.run;
  }

  async start(pod: string): Promise<void> {
    const cluster = this.#cluster;
    const end = new AbortController();
    const signal = AbortSignal.any([end.signal, cluster.signal]);
    setMaxListeners(0, signal);
    const log = new OperatorLog(cluster.settings.logFormat);
    const run = {
      cluster,
      api: cluster.api.until(signal).as(`${OPERATOR}/v0.0.0`),
      signal,
      log,
      deeds: this.deeds,
      troubles: this.troubles,
    };
    log.info('version', 'operator', { version: cluster.settings.release.version });
    await publishServices(run, cluster.settings.release);
    await remakeEndpoints(run);
    await catchUp(cluster);
    this.#life = { run, queues: startWatches(run), end };
    this.pod = pod;
  }

  async stop(): Promise<void> {
    const life = this.#life;
    this.#life = this.pod = undefined;
    life?.end.abort();
    life?.run.log.end();
    await Promise.all(Object.values(life?.queues ?? {}).map((queue) => queue.idle()));
  }

  /** Commands that run in it end with the pod. */
  container(): Container {
    const { log, signal } = this.run;
    return { log, exec: (command) => this.image.exec(command, signal) };
  }

  /** Resolves when it has reacted to all that has happened. A failure that waits to be retried does not count. */
  async idle(): Promise<void> {
    await waitFor(
      'the operator to be idle',
      async () => {
        await catchUp(this.#cluster);
        return this.#life && Object.values(this.#life.queues).every((queue) => !queue.busy);
      },
      { timeoutMs: 120_000 },
    );
  }

  /** Ends its troubles and has it look at every host, as on a start. Gives what it then did. */
  async visitAll(): Promise<Deed[]> {
    await this.idle();
    const before = this.deeds.length;
    this.troubles.overlooked.clear();
    this.troubles.leavesKubeletRunning.clear();
    const { machines, nodes } = this.#cluster.seen;
    const queues = this.#life?.queues;
    for (const { metadata } of machines.all().filter((machine) => isWatched(this.run, machine)))
      queues?.machines.add(metadata.name);
    for (const { metadata } of nodes.all()) queues?.reboots.add(metadata.name);
    queues?.entries.add(INSTANCES);
    await this.idle();
    return this.deeds.slice(before);
  }
}
