import { appendFileSync } from 'node:fs';
import type { Computer } from './computer.ts';
import { WindowsError } from './errors.ts';

/** A process outside any SSH session. */
export interface Batch {
  connection: string;
  exited: Promise<number>;
  kill(): void;
}

interface Task {
  program: string;
  args: string;
  result: number;
  running: Set<Batch>;
}

const RUNNING = 0x41301;
const NOT_YET_RUN = 0x41303;
const SYSTEM = /^(S-1-5-18|(NT AUTHORITY\\)?SYSTEM)$/i;
/** The only action that it can run: cmd.exe, with both outputs of one command sent to a file. */
const REDIRECTED = /^\/d \/c (.+?) >(\S+) 2>&1$/;

/** The Task Scheduler. Its tasks outlive SSH sessions and their own entries, and end with the computer. */
export class TaskScheduler {
  /** The SSH server sets this. */
  launch?: (line: string, output: (chunk: Buffer) => void) => Batch;
  readonly #computer: Computer;
  readonly #tasks = new Map<string, Task>();
  readonly #running = new Set<Batch>();

  constructor(computer: Computer) {
    this.#computer = computer;
  }

  names(): string[] {
    return [...this.#tasks.keys()];
  }

  register(name: string, program: string, args: string, user: string): void {
    if (this.#tasks.has(name)) throw new Error('Cannot create a file when that file already exists.');
    if (!SYSTEM.test(user)) throw new Error('No mapping between account names and security IDs was done.');
    this.#tasks.set(name, { program, args, result: NOT_YET_RUN, running: new Set() });
  }

  unregister(name: string): void {
    this.#task(name);
    this.#tasks.delete(name);
  }

  describe(name: string): { state: string; result: number } {
    const { running, result } = this.#task(name);
    return running.size > 0 ? { state: 'Running', result: RUNNING } : { state: 'Ready', result };
  }

  start(name: string): void {
    const task = this.#task(name);
    const [, line = '', output = ''] = REDIRECTED.exec(task.args) ?? [];
    if (!/\\cmd\.exe$/i.test(task.program) || !line || !this.launch) throw new Error(`the lab cannot run ${task.args}`);
    const { disk, journal } = this.#computer;
    disk.write(output, '');
    const file = disk.real(output);
    journal.record({ type: 'task-started', task: name });
    const batch = this.launch(line, (chunk) => appendFileSync(file, chunk));
    for (const set of [task.running, this.#running]) set.add(batch);
    void batch.exited.then((code) => {
      task.result = code;
      for (const set of [task.running, this.#running]) set.delete(batch);
    });
  }

  /** False for an SSH session, which is a network logon. */
  isBatchLogon(connection: string): boolean {
    return [...this.#running].some((batch) => batch.connection === connection);
  }

  async shutDown(): Promise<void> {
    await Promise.all([...this.#running].map((batch) => (batch.kill(), batch.exited)));
  }

  #task(name: string): Task {
    const task = this.#tasks.get(name);
    if (!task) throw new WindowsError(2);
    return task;
  }
}
