import { unpackStaged } from './files.ts';
import type { Remote } from './script.ts';

/** Has the host unpack and hash files while others are still being sent. No script waits for a file. */
export class Unpacking {
  readonly #remote: Remote;
  readonly #kubelet: string | undefined;
  readonly #checked = new Set<string>();
  readonly #damaged: string[] = [];
  #arrived: string[] = [];
  #kubeletVersion: string | null = null;
  #underWay: Promise<void> = Promise.resolve();

  /** `kubelet` is the hash of the file to ask for its version. */
  constructor(remote: Remote, kubelet?: string) {
    this.#remote = remote;
    this.#kubelet = kubelet;
  }

  /** If this fails, `finish` tries the file again, and says why. */
  begin(hash: string): void {
    this.#arrived.push(hash);
    this.#underWay = this.#underWay
      .then(() => (this.#arrived.length > 0 ? this.#unpack(this.#arrived.splice(0)) : undefined))
      .catch(() => undefined);
  }

  /** Begins no more, and waits for what has begun. */
  idle(): Promise<void> {
    this.#arrived = [];
    return this.#underWay;
  }

  /** Unpacks the rest of `all`. It runs even with none, since it also makes the work folder private. */
  async finish(all: readonly string[]): ReturnType<typeof unpackStaged> {
    await this.#unpack(all.filter((hash) => !this.#checked.has(hash)));
    return { damaged: this.#damaged, kubeletVersion: this.#kubeletVersion };
  }

  async #unpack(hashes: readonly string[]): Promise<void> {
    const kubelet = hashes.find((hash) => hash === this.#kubelet);
    const { damaged, kubeletVersion } = await unpackStaged(this.#remote, hashes, kubelet);
    for (const hash of hashes) this.#checked.add(hash);
    this.#damaged.push(...damaged);
    this.#kubeletVersion ??= kubeletVersion;
  }
}
