import { parseFlags, peekFlag } from './flags.ts';
import { Exit, type Program } from './program.ts';

/** Runs the rest of its command line as a second process, whose output it writes to a file. */
export const logRunner: Program = {
  logFile: ({ args }) => peekFlag(args, 'log-file'),

  async run({ computer, args, pid, log, service }) {
    const start = args.findIndex((arg) => !arg.startsWith('-'));
    if (start < 0) throw new Error('usage: kube-log-runner [opts] <command>');
    parseFlags(args.slice(0, start), { optional: ['log-file', 'log-file-size', 'log-file-age', 'flush-interval'] });
    const [path = '', ...childArgs] = args.slice(start);
    log.raw(`Running command: ${args.slice(start).join(' ')}\n`);

    let exited: Promise<number>;
    try {
      const stderr = (text: string): void => log.raw(text);
      ({ exited } = computer.processes.launch({ path, args: childArgs, parentPid: pid, service, stderr }));
    } catch (error) {
      throw new Error(`starting command: fork/exec ${path}: ${(error as Error).message}`, { cause: error });
    }
    const code = await exited;
    if (code !== 0) throw new Exit(code, `running command: exit status ${code}`);
  },
};
