import { statSync } from 'node:fs';
import type { Computer } from './computer.ts';
import { walk } from './disk.ts';
import { WindowsError } from './errors.ts';
import type { ProcessInfo } from './host.ts';
import { HostProcess, type Launch } from './process.ts';

export class Processes {
  readonly #computer: Computer;
  readonly #live = new Set<HostProcess>();

  constructor(computer: Computer) {
    this.#computer = computer;
  }

  launch(launch: Launch): HostProcess {
    if (!this.#computer.up) throw new WindowsError(21);
    const started = new HostProcess(this.#computer, launch);
    this.#live.add(started);
    void started.exited.then(() => this.#live.delete(started));
    return started;
  }

  all(): HostProcess[] {
    return [...this.#live];
  }

  /** The processes of a program that have not been asked to stop. */
  working(program: string): HostProcess[] {
    return this.all().filter(({ build, signal }) => build.program === program && !signal.aborted);
  }

  list(): ProcessInfo[] {
    return this.all().map(({ info }) => info);
  }

  /** Any id that is not of this host's own is refused. */
  async kill(pid: number): Promise<void> {
    const target = this.all().find(({ info }) => info.pid === pid);
    if (!target) throw new WindowsError(87);
    this.#computer.journal.record({ type: 'process-killed', name: target.info.name, pid });
    await target.kill();
  }

  /** The real files at or under a real path that are running, whatever they have been renamed to. */
  heldFiles(real: string): string[] {
    const stats = statSync(real, { throwIfNoEntry: false });
    const files = stats?.isFile() ? [{ file: real, stats }] : [...walk(real)];
    const held = new Set(this.all().map(({ inode }) => inode));
    return files.filter((entry) => held.has(entry.stats.ino)).map(({ file }) => file);
  }
}
