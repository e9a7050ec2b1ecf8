import { pause, TimeUp, within } from '../abortable.ts';
import { messageOf, PluginError } from '../errors.ts';
import { shortDuration } from '../units.ts';
import { ScriptFailed } from './errors.ts';
import { restrictionOn } from './powershell-policy.ts';
import { PowerShell } from './powershell.ts';
import type { ScriptFile } from './script-file.ts';
import type { Listeners } from './script-output.ts';
import { type Connection, sftpPath } from './ssh/connection.ts';
import { writeInSlices } from './ssh/sftp-writes.ts';

export interface ScriptOptions extends Listeners {
  signal: AbortSignal;
  timeoutMs: number;
  /** Once started, it is waited for even after `signal` has fired. */
  finishes?: boolean;
}

interface Answer {
  value: unknown;
  /** It is still open. */
  powerShell: PowerShell;
}

const mostStarts = 8;

class NoReply extends ScriptFailed {}

export async function sendScript(
  connection: Connection,
  title: string,
  { path, content }: Pick<ScriptFile, 'path' | 'content'>,
  signal: AbortSignal,
): Promise<void> {
  const { sftp } = await connection.files(signal);
  try {
    await connection.during(signal, () => writeInSlices(sftp, sftpPath(path), content));
  } catch (error) {
    if (error instanceof PluginError || signal.aborted) throw error;
    throw new PluginError(`cannot write to C:\\Windows\\Temp on ${title}: ${messageOf(error)}`, {
      hints: ['Its disk may be full. Free some space on C:.'],
    });
  }
}

/** Runs it in the PowerShell that is `waiting`, if there is one and it takes it, and otherwise in a new one. */
export async function runScriptOn(
  connection: Connection,
  title: string,
  script: string,
  file: ScriptFile,
  options: ScriptOptions & { waiting?: PowerShell },
): Promise<Answer> {
  const { waiting } = options;
  await sendScript(connection, title, file, options.signal);
  try {
    return await within(options.timeoutMs, options.signal, async (signal) => {
      const path = await waiting?.handOver(file.path, signal);
      if (waiting && path !== undefined) {
        const reply = await waiting.reply(signal, options);
        if (reply) return { value: reply.value, powerShell: waiting };
        // It may have given up waiting just then. A script that has started has deleted itself.
        if (!(await connection.kindOf(sftpPath(path), signal))) throw await noReply(connection, title, waiting, signal);
      }
      waiting?.close();
      return replyOnceStarted(connection, title, { ...file, path: path ?? file.path }, { ...options, signal });
    });
  } catch (error) {
    if (!(error instanceof TimeUp) || options.signal.aborted) throw error;
    throw new PluginError(`${title} did not finish ${script}.ps1 in ${shortDuration(options.timeoutMs)}`, {
      hints: ['The host may be overloaded. Run the command again.'],
    });
  }
}

/** PowerShell cannot read a script that a virus scanner holds. One that it has started has deleted itself. */
async function replyOnceStarted(
  connection: Connection,
  title: string,
  file: ScriptFile,
  options: ScriptOptions,
): Promise<Answer> {
  const { signal } = options;
  for (let start = 1; ; start++) {
    const powerShell = await PowerShell.start(connection, title, file, signal);
    try {
      const reply = await powerShell.reply(signal, options);
      if (reply) return { value: reply.value, powerShell };
      throw await noReply(connection, title, powerShell, signal);
    } catch (error) {
      powerShell.close();
      if (!(error instanceof NoReply) || start === mostStarts) throw error;
      if (!(await connection.kindOf(sftpPath(file.path), signal))) throw error;
      await pause(1000, signal);
    }
  }
}

async function noReply(
  connection: Connection,
  title: string,
  { stderr }: PowerShell,
  signal: AbortSignal,
): Promise<PluginError> {
  // Windows ends a session's programs before it closes the connection, as when it shuts down.
  if (stderr.trim() === '') connection.end('PowerShell ended with no reply');
  connection.ended.throwIfAborted();
  return (
    (await restrictionOn(connection, title, stderr, signal)) ??
    new NoReply(`PowerShell on ${title} ended with no reply`, { hints: stderr.trim().split(/\r?\n/).slice(0, 5) })
  );
}
