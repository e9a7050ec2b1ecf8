import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { Bench, type Lab, type LabOptions } from './index.ts';

/** Runs a program on this terminal as the lab's administrator, and gives its exit status. */
export type Attach = (command: string[]) => Promise<number>;

/** Starts the lab, calls `use`, and ends the process with its status. Ctrl-C is left to a program that is running. */
export async function withLab(options: LabOptions, use: (attach: Attach, lab: Lab) => Promise<number>): Promise<never> {
  let running: ReturnType<typeof spawn> | undefined;
  // However this process ends, the lifeline ends the lab.
  process.on('SIGINT', () => running ?? process.exit(130));
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => running?.kill(signal) ?? process.exit(128 + constants.signals[signal]));
  }
  let bench: Bench | undefined;
  let status = 1;
  try {
    process.stderr.write(`lab: starting the scenario ${options.scenario}\n`);
    bench = await Bench.start();
    const lab = await bench.load(options);
    status = await use(async ([program = '', ...args]) => {
      running = spawn(program, args, { env: lab.laptop.env, stdio: 'inherit', cwd: process.env.INIT_CWD });
      const [code, signal] = await once(running, 'exit').finally(() => (running = undefined));
      return (code as number | null) ?? 128 + constants.signals[signal as NodeJS.Signals];
    }, lab);
  } catch (error) {
    process.stderr.write(`lab: ${(error as Error).message}\n`);
  }
  await bench?.stop();
  process.exit(status);
}
