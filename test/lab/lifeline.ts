import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';

// Its input closes however the lab ends, SIGKILL included, so this is the one clean-up that always runs.
const REAPER = `
trap '' INT TERM HUP
targets=' '
while read -r verb target; do
  if [ "$verb" = hold ]; then targets="$targets$target "; else targets="\${targets/ $target / }"; fi
done
for target in $targets; do kill -KILL -- "$target"; done
for attempt in 1 2 3 4 5; do rm -rf -- "$1" && break; sleep 1; done
`;

/** Ties processes and a folder to the life of this process. */
export class Lifeline {
  readonly #reaper: ChildProcess;
  readonly #children = new Set<ChildProcess>();

  constructor(folder: string) {
    this.#reaper = spawn('bash', ['-c', REAPER, 'lab-reaper', folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#reaper.stdin?.on('error', () => undefined);
  }

  /** Unless `detached` is false the child leads a process group, which keeps a terminal's Ctrl-C away from it. */
  spawn(program: string, args: string[], options: SpawnOptions = {}): ChildProcess {
    const detached = options.detached ?? true;
    const child = spawn(program, args, { ...options, detached });
    if (child.pid === undefined) return child;

    const target = detached ? -child.pid : child.pid;
    this.#children.add(child);
    this.#tell(`hold ${target}`);
    child.once('exit', () => {
      if (detached) killGroup(child);
      this.#children.delete(child);
      this.#tell(`release ${target}`);
    });
    return child;
  }

  /** Kills every process that is left, and removes the folder. */
  async cut(): Promise<void> {
    if (this.#reaper.stdin?.writableEnded) return;
    const exits = [this.#reaper, ...this.#children].map((child) => once(child, 'exit'));
    this.#reaper.stdin?.end();
    await Promise.all(exits);
  }

  #tell(line: string): void {
    if (this.#reaper.stdin?.writable) this.#reaper.stdin.write(`${line}\n`);
  }
}

export function killGroup(child: ChildProcess): void {
  if (child.pid === undefined) return;
  try {
    process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group is already empty.
  }
}
