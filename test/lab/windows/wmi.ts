import { closeSync, openSync, writeSync } from 'node:fs';
import type { Computer } from './computer.ts';
import type { Batch } from './tasks.ts';

/** The only line that it can run: cmd.exe, with both outputs of one command sent to a file. */
const REDIRECTED = /\\cmd\.exe \/d \/c (.+?) >(\S+) 2>&1$/i;
const ACCESS_DENIED = 2;

/** The processes that `Win32_Process.Create` makes. They outlive SSH sessions, and end with the computer. */
export class WmiProcesses {
  readonly #computer: Computer;
  readonly #running = new Map<number, Batch>();
  /** Above any id that this machine gives a service's process. */
  #lastId = 2 ** 23;

  constructor(computer: Computer) {
    this.#computer = computer;
  }

  create(commandLine: string): { ReturnValue: number; ProcessId?: number } {
    const { disk, tasks, traits } = this.#computer;
    if (traits.blocksWmiProcesses) return { ReturnValue: ACCESS_DENIED };
    const [, line = '', output = ''] = REDIRECTED.exec(commandLine) ?? [];
    if (!line || !tasks.launch) throw new Error(`the lab cannot run ${commandLine}`);
    const file = openSync(disk.real(output), 'w');
    const batch = tasks.launch(line, (chunk) => writeSync(file, chunk));
    const id = (this.#lastId += 4);
    this.#running.set(id, batch);
    void batch.exited.then(() => (closeSync(file), this.#running.delete(id)));
    return { ReturnValue: 0, ProcessId: id };
  }

  isRunning(id: number): boolean {
    return this.#running.has(id);
  }

  get count(): number {
    return this.#running.size;
  }

  async shutDown(): Promise<void> {
    await Promise.all([...this.#running.values()].map((batch) => (batch.kill(), batch.exited)));
  }
}
