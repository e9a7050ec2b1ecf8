import { PluginError } from '../../errors.ts';
import { leaseName } from '../../fleet/model/host-lease.ts';
import type { Host } from '../../fleet/model/objects.ts';
import type { Snapshot } from '../../fleet/model/snapshot.ts';
import type { Access } from '../../host/access.ts';
import type { Remote } from '../../host/operations/script.ts';
import type { Session } from '../../host/session.ts';

/** One host of a run. It stays the same while the host gains or loses its Node, and keeps one SSH session. */
export class Target {
  /** What the user calls it. */
  readonly name: string;
  readonly #access: Access;
  #host: Host;
  #kubelet?: { nodeName: string; command: string };
  #session?: Session;

  constructor(host: Host, access: Access) {
    this.name = host.name;
    this.#host = host;
    this.#access = access;
  }

  /** As of the last look. */
  get host(): Host {
    return this.#host;
  }

  /** Known once the host has a Node, or a kubelet that is about to make one. */
  get nodeName(): string | undefined {
    return this.#host.node?.name ?? this.#kubelet?.nodeName;
  }

  /** For a change that comes after the Node is known. */
  get node(): string {
    if (this.nodeName === undefined) throw new PluginError(`${this.name} has no Node`);
    return this.nodeName;
  }

  /** Known once this run has bootstrapped the kubelet. */
  get kubeletCommand(): string | undefined {
    return this.#kubelet?.command;
  }

  bootstrapped(nodeName: string, command: string): void {
    this.#kubelet = { nodeName, command };
  }

  async logIn(signal: AbortSignal): Promise<Remote> {
    this.#session ??= await this.#access.logIn(this.#host, signal);
    this.#session.keepsPowerShell = true;
    return { session: this.#session, signal };
  }

  /** A later script connects again. */
  async disconnect(): Promise<void> {
    await this.#session?.close();
  }

  /** Finds the host in a newer snapshot. */
  follow({ fleet }: Snapshot): void {
    const { machine, node, entry } = this.#host;
    const found = fleet.hosts.find(
      (host) => leaseName(host) === leaseName(this.#host) && host.machine?.uid === machine?.uid,
    );
    if (!found && (machine ?? node ?? entry))
      throw new PluginError(`${this.name} was removed from the cluster while this command ran`);
    this.#host = found ?? this.#host;
  }
}
