import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Lifeline } from './lifeline.ts';

export interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

export interface CommandOptions {
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  cwd?: string;
}

/** A command under way. Its output grows as it runs. */
export interface Running extends Omit<Outcome, 'code'> {
  child: ChildProcess;
  ended: Promise<Outcome>;
}

export function startCommand(
  lifeline: Lifeline,
  [program = '', ...args]: string[],
  { env, input, cwd }: CommandOptions,
): Running {
  const child = lifeline.spawn(program, args, { env, cwd });
  const ended = once(child, 'close').then(([code, signal]) => ({
    code: (code as number | null) ?? 128 + constants.signals[signal as NodeJS.Signals],
    stdout: running.stdout,
    stderr: running.stderr,
  }));
  const running: Running = { child, ended, stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (running.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (running.stderr += text));
  child.stdin?.on('error', () => undefined);
  if (input !== undefined) child.stdin?.end(input);
  return running;
}
