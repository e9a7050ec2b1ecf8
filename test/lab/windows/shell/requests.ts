import type { Socket } from 'node:net';
import { asPassedByPowerShell } from '../command-line.ts';
import type { Computer } from '../computer.ts';
import { WindowsError } from '../errors.ts';
import { run } from '../run.ts';
import { serveSftp, SFTP_SUBSYSTEM } from '../ssh/sftp.ts';
import { quote, replay } from './bash.ts';
import { cmdScript, notRunnable } from './cmd.ts';
import { defaultShellScript, powershellScript } from './powershell.ts';

type Request = (computer: Computer, args: string[], signal: AbortSignal) => string | Promise<string>;

const REQUESTS: Record<string, Request> = {
  session(computer, [line]) {
    if (line === SFTP_SUBSYSTEM) return 'relay_sftp';
    if (line !== undefined) computer.journal.record({ type: 'command', line });
    return computer.options.shell === 'cmd' ? cmdScript(computer, line) : defaultShellScript(line);
  },

  powershell: powershellScript,

  program: (computer, [program = '', ...args], signal) =>
    run(computer, program, args, signal).then(replay, (error: WindowsError) => notRunnable(program, error)),

  /** Lets a stand-in cmdlet call any method of the computer or its parts, with JSON both ways. */
  async call(computer, [target = '', json = '[]'], signal) {
    const shell = {
      run: (program: string, args: string[]) => run(computer, program, asPassedByPowerShell(args), signal),
    };
    const { services, processes, hns, disk, tasks, wmi, updates } = computer;
    const parts = { computer, services, processes, hns, disk, tasks, wmi, updates, shell };
    const [partName, method = ''] = target.split('.');
    const part = parts[partName as keyof typeof parts] as unknown as Record<string, (...args: unknown[]) => unknown>;
    try {
      if (!part[method]) throw new Error(`the lab has no ${target}`);
      return JSON.stringify({ result: (await part[method](...(JSON.parse(json) as unknown[]))) ?? null });
    } catch (error) {
      const code = error instanceof WindowsError ? error.code : -1;
      return JSON.stringify({ error: { code, message: (error as Error).message } });
    }
  },
};

/** Replies with bash to run, or for `call` with JSON. Only a session's socket then stays open, as its lifeline. */
export function answer(computer: Computer, socket: Socket, verb: string, args: string[]): void {
  if (verb === 'sftp') return serveSftp(computer, socket);
  if (verb === 'worker') return computer.options.workers?.serve(socket, args[0] ?? '', args.slice(1));
  const gone = new AbortController();
  socket.once('close', () => gone.abort()).resume();
  void Promise.resolve()
    .then(() => REQUESTS[verb]?.(computer, args, gone.signal) ?? '')
    .catch((error: Error) => `echo ${quote(`lab: ${error.message}`)} >&2; exit 1`)
    .then((reply) => {
      if (!socket.writable) return;
      if (verb === 'call') socket.end(reply);
      else socket.write(`${reply}\0`);
    });
}
