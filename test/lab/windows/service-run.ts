import { splitCommandLine } from './command-line.ts';
import type { Computer } from './computer.ts';
import { WindowsError } from './errors.ts';
import type { HostProcess, ServiceLink } from './process.ts';

/** One start of a service: its process, and the children that share its link. */
export class ServiceRun implements ServiceLink {
  readonly process: HostProcess;
  /** Rejects with 1053 or 1067 if the process ends first. */
  readonly running: Promise<void>;
  readonly mayExit: Promise<void>;
  reportRunning!: () => void;
  letExit!: () => void;
  readonly #computer: Computer;
  readonly #stop = new AbortController();
  #connected = false;

  constructor(computer: Computer, command: string) {
    this.#computer = computer;
    this.mayExit = new Promise((resolve) => (this.letExit = resolve));
    const reported = new Promise<void>((resolve) => (this.reportRunning = resolve));
    const [path = '', ...args] = splitCommandLine(command);
    this.process = computer.processes.launch({ path, args, service: this });
    const died = this.process.exited.then(() => Promise.reject(new WindowsError(this.failure)));
    this.running = Promise.race([reported, died]);
  }

  get stopRequested(): AbortSignal {
    return this.#stop.signal;
  }

  get failure(): 1053 | 1067 {
    return this.#connected ? 1067 : 1053;
  }

  connect(): void {
    this.#connected = true;
  }

  requestStop(): void {
    this.#stop.abort();
  }

  async kill(): Promise<void> {
    const family = this.#computer.processes.all().filter(({ service }) => service === this);
    await Promise.all(family.map((member) => member.kill()));
  }
}
