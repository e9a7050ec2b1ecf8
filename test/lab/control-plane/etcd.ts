import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fromBase64, type Resource, timestamp, toBase64 } from '../api/objects.ts';
import { type Site, startDaemon } from './daemon.ts';

// etcd wants a socket's name to look like host:port.
const CLIENT_SOCKET = 'etcd:1';
const PEER_SOCKET = 'etcd:2';
/** In one transaction. */
const MOST_OPERATIONS = 128;
const EVERYTHING = { key: toBase64('/registry/'), range_end: toBase64('/registry0') };
/** What the API server keeps up by itself. */
const SELF_MAINTAINED =
  /^\/registry\/(apiregistration|flowschemas|prioritylevel|ranges|servicecidrs|leases\/kube-system\/apiserver)/;

interface Entry {
  key: string;
  value: string;
  mod_revision: string;
}

/** The API server's store, for what its API will not do: going back, making an object older, and copying in bulk. */
export class Etcd {
  readonly url: string;
  readonly #socketPath: string;
  #checkpoint = new Map<string, Entry>();

  private constructor(dir: string) {
    this.#socketPath = join(dir, CLIENT_SOCKET);
    this.url = `unix://${this.#socketPath}`;
  }

  static async start(site: Site): Promise<Etcd> {
    const etcd = new Etcd(site.dir);
    const flags = {
      'data-dir': 'etcd-data',
      'listen-client-urls': `unix://${CLIENT_SOCKET}`,
      'advertise-client-urls': `unix://${CLIENT_SOCKET}`,
      'listen-peer-urls': `unix://${PEER_SOCKET}`,
      'initial-advertise-peer-urls': `unix://${PEER_SOCKET}`,
      'initial-cluster': `default=unix://${PEER_SOCKET}`,
      // Each tick and each commit to disk wakes etcd, and it has no peer and no data worth keeping.
      'heartbeat-interval': 100,
      'election-timeout': 500,
      'backend-batch-interval': '5s',
      'unsafe-no-fsync': true,
    };
    await startDaemon(site, 'etcd', flags, () => etcd.#range(EVERYTHING));
    return etcd;
  }

  async checkpoint(): Promise<void> {
    this.#checkpoint = new Map((await this.#range(EVERYTHING)).map((entry) => [entry.key, entry]));
  }

  /** Puts every object back as it was at the checkpoint, whatever finalizers say. Watchers see ordinary events. */
  async rewind(): Promise<void> {
    const current = new Map((await this.#range({ ...EVERYTHING, keys_only: true })).map((it) => [it.key, it]));
    const ours = ({ key }: Entry): boolean => !SELF_MAINTAINED.test(fromBase64(key));
    const added = [...current.values()].filter(ours).filter(({ key }) => !this.#checkpoint.has(key));
    const changed = [...this.#checkpoint.values()]
      .filter(ours)
      .filter(({ key, mod_revision }) => current.get(key)?.mod_revision !== mod_revision);

    // One transaction each: the API server's watchers expect a revision to hold one event of a kind.
    await Promise.all([
      ...added.map(({ key }) => this.#call('deleterange', { key })),
      ...changed.map(({ key, value }) => this.#call('put', { key, value })),
    ]);
    if (changed.length > 0) await this.checkpoint();
  }

  /** Moves a custom resource's creation into the past. The key is `<group>/<plural>/[<namespace>/]<name>`. */
  async backdate(resourceKey: string, ageMs: number): Promise<void> {
    const key = toBase64(`/registry/${resourceKey}`);
    const [entry] = await this.#range({ key });
    if (!entry) throw new Error(`etcd has no ${resourceKey}`);
    const object = JSON.parse(fromBase64(entry.value)) as Resource;
    object.metadata.creationTimestamp = timestamp(Date.now() - ageMs);
    const { succeeded } = await this.#call<{ succeeded?: boolean }>('txn', {
      compare: [{ key, target: 'MOD', mod_revision: entry.mod_revision }],
      success: [{ request_put: { key, value: toBase64(JSON.stringify(object)) } }],
    });
    if (!succeeded) await this.backdate(resourceKey, ageMs);
  }

  /** Replaces an object by copies, each with its key and stored bytes rewritten. Protobuf needs every length kept. */
  async multiply(resourceKey: string, rewrites: ((stored: string) => string)[]): Promise<void> {
    const key = `/registry/${resourceKey}`;
    const [entry] = await this.#range({ key: toBase64(key) });
    if (!entry) throw new Error(`etcd has no ${resourceKey}`);
    const stored = atob(entry.value);
    await this.#call('deleterange', { key: entry.key });
    for (let from = 0; from < rewrites.length; from += MOST_OPERATIONS) {
      const success = rewrites
        .slice(from, from + MOST_OPERATIONS)
        .map((rewrite) => ({ request_put: { key: toBase64(rewrite(key)), value: btoa(rewrite(stored)) } }));
      await this.#call('txn', { success });
    }
  }

  async #range(query: object): Promise<Entry[]> {
    return (await this.#call<{ kvs?: Entry[] }>('range', query)).kvs ?? [];
  }

  async #call<T>(method: string, body: object): Promise<T> {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ socketPath: this.#socketPath, method: 'POST', path: `/v3/kv/${method}` }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    const reply = await text(response);
    if (response.statusCode !== 200) throw new Error(`etcd ${method}: ${reply}`);
    return JSON.parse(reply) as T;
  }
}
