import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { pause } from '../../../../src/lib/abortable.ts';
import { HostJob } from '../../../../src/lib/actions/engine/host-job.ts';
import { Scheduler } from '../../../../src/lib/actions/engine/scheduler.ts';
import { Target } from '../../../../src/lib/actions/engine/target.ts';
import { OutageRetry } from '../../../../src/lib/cluster/client/outage.ts';
import { paths } from '../../../../src/lib/cluster/client/paths.ts';
import { parseNode } from '../../../../src/lib/fleet/parse/node.ts';
import { W } from '../../checks/healthy-cluster.ts';
import { MemoryApi } from './memory-api.ts';

const nothing = () => undefined;
const { signal: never } = new AbortController();

/** As much of a cluster as a host's job needs, reached as a run reaches it: with outages waited out. */
export class MemoryCluster {
  store = new MemoryApi();
  /** All but the Leases, by path. */
  objects = new Map();
  operatorLog = '';
  /** Gives the error with which to refuse a request, if any. */
  refusal = (_request: { method: string; path: string }): Error | undefined => undefined;
  #outageRetry = new OutageRetry(nothing);
  api = this.#connect(never, [this.#outageRetry.middleware]);

  constructor() {
    this.#outageRetry.enable();
  }

  addNode(name: string, ready = 'True') {
    const node = {
      metadata: { name, annotations: { [`${W}version`]: '10.17.1' } },
      spec: {},
      status: { conditions: [{ type: 'Ready', status: ready }] },
    };
    this.store.nodes.set(name, node);
    this.objects.set(paths.nodes(name), node);
    return node;
  }

  host = (name: string) => ({ name, source: 'byoh', node: parseNode(this.store.nodes.get(name)) });

  /** With `--max-unavailable 1`. */
  scheduler(hosts) {
    const limits = { parallel: 5, maxUnavailable: { amount: 1, percent: false } };
    return new Scheduler(this.api, 'wmco', hosts, hosts.length, limits);
  }

  /** Starts one host's job, which plans `first`, and `again` under its Lease. It gives the error that ends it, if any. */
  start(host, { first, again = first, scheduler = this.scheduler([host]) }) {
    const task = { detail: nothing, succeed: nothing, fail: nothing };
    const context = {
      ...{ api: this.api, apiWithoutRetry: this.#connect(never, []), outageRetry: this.#outageRetry },
      ...{ signal: never, snapshot: { parts: {} }, terminal: { note: nothing, warn: nothing, warnOnce: nothing } },
      operator: { namespace: 'wmco', ready: true, contract: {} },
    };
    const options = {
      ...{ context, scheduler, action: { name: 'repair' }, user: 'admin', timeoutMs: 600_000 },
      planner: { planAgain: async () => ({ changes: again, invariants: [] }) },
      view: { begin: () => task, waiting: nothing },
      succeeded: async () => undefined,
      began: nothing,
    };
    return new HostJob({ target: new Target(host), plan: { changes: first } }, options)
      .run()
      .catch((error) => error)
      .then((error) => (scheduler.ended(host, error !== undefined), error));
  }

  #connect(signal, middlewares) {
    const { store, objects } = this;
    const request = (method, path, serve) => {
      const send = async () => {
        const error = this.refusal({ method, path });
        if (error) throw error;
        return serve();
      };
      return middlewares.reduceRight((next, each) => () => each({ method, path, signal }, next), send)();
    };
    const isLease = (path) => path.startsWith(paths.leases('wmco'));
    const read = (path) => structuredClone(objects.get(path));
    const under = (path) => [...objects.keys()].filter((each) => each.startsWith(`${path}/`)).map(read);
    return {
      now: store.now,
      withSignal: (signal) => this.#connect(signal, middlewares),
      use: (middleware) => this.#connect(signal, [...middlewares, middleware]),
      get: (path) => request('GET', path, () => (isLease(path) ? store.get(path) : read(path))),
      list: (path, options) => request('GET', path, () => (isLease(path) ? store.list(path, options) : under(path))),
      create: (path, body) => request('POST', path, () => (isLease(path) ? store.create(path, body) : body)),
      replace: (path, body) => request('PUT', path, () => store.replace(path, body)),
      delete: (path, options) => request('DELETE', path, () => store.delete(path, options)),
      patch: (path, body) => request('PATCH', path, () => merge(objects.get(path), body)),
      stream: (path) => request('GET', path, () => Readable.from([this.operatorLog])),
      async *watch(path, { fieldSelector }) {
        for (; ; await pause(1000, signal))
          yield under(path).filter(({ metadata }) => fieldSelector === `metadata.name=${metadata.name}`);
      },
    };
  }
}

function merge(object, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete object[key];
    else object[key] = typeof value === 'object' ? merge(object[key] ?? {}, value) : value;
  }
  return object;
}

/** Moves the fake clock on until the work has ended. */
export async function ended(work) {
  let isOver = false;
  void work.finally(() => (isOver = true));
  for (let seconds = 0; !isOver; seconds += 10) {
    if (seconds > 3600) throw new Error('not ended after an hour');
    await vi.advanceTimersByTimeAsync(10_000);
  }
  return work;
}
