import { win32 } from 'node:path';
import type { ClientChannel, PseudoTtyOptions } from 'ssh2';
import { exitCodes, PluginError } from '../../errors.ts';
import { doubleQuoted, powerShellLiteral as literal } from '../../shell-quoting.ts';
import type { Remote } from '../operations/script.ts';
import { newScriptPath } from '../script-file.ts';
import { readHostFile } from './read-file.ts';

/** With neither words nor a script, an interactive PowerShell. */
export interface Command {
  /** What to run, or the script's arguments. */
  words: readonly string[];
  /** The text of a PowerShell script. */
  script?: string;
}

export interface RemoteCommand {
  channel: ClientChannel;
  ended: Promise<number>;
}

/** PowerShell as the default shell turns every failure's status into 1. To cmd, these are only more arguments. */
const keepStatus = '; exit $LASTEXITCODE';
const removeSelf = 'Remove-Item -LiteralPath $PSCommandPath -Force';
const endedEarly = 'the remote command was ended before it gave a status';

/** One word is PowerShell code. Several are a program and its arguments, and each stays one word. */
export function toPowerShell(words: readonly string[]): string {
  if (words.length === 1) return words[0] ?? '';
  const [program = '', ...args] = words;
  // A cmdlet's parameter names must stay bare. Windows PowerShell mangles a program's quotes, dots and empty arguments,
  // so a program gets a finished command line, which `--%` passes on as it is.
  const bare = words.map((word) => (/^[\w.:\\/=+*?-]+$/.test(word) ? word : literal(word)));
  const quoted = args.map((word) => (/^[^\s"]+$/.test(word) ? word : doubleQuoted(word)));
  return [
    `if (@(Get-Command ${literal(program)} -ErrorAction SilentlyContinue)[0].CommandType -eq 'Application') {`,
    `$env:OC_WINDOWS_ARGUMENTS = ${literal(quoted.join(' '))}`,
    `& ${literal(program)} --% %OC_WINDOWS_ARGUMENTS%`,
    `} else { & ${bare.join(' ')} }`,
  ].join('\r\n');
}

/** Only a parameter's name stays bare, so nothing is evaluated: `007` and `$x` arrive as they were typed. */
function scriptCall(path: string, args: readonly string[]): string {
  const words = args.map((word) => (/^-[a-z]\w*$/i.test(word) ? word : literal(word)));
  return `& ${besideScript(path)} ${words.join(' ')}`;
}

function besideScript(path: string): string {
  return `(Join-Path $PSScriptRoot ${literal(win32.basename(path))})`;
}

function launcher(code: string, scriptPath?: string): string {
  return [
    `${removeSelf}; $ProgressPreference = 'SilentlyContinue'; try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}`,
    code,
    '$succeeded = $?',
    ...(scriptPath ? [`Remove-Item -LiteralPath ${besideScript(scriptPath)} -Force -ErrorAction Ignore`] : []),
    'if (-not $succeeded) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }',
    '',
  ].join('\r\n');
}

/** With a terminal, sshd's child is conhost.exe, which may exit with 0 whatever happened. So the status goes in a file. */
function statusRecorder(path: string, statusPath: string): string {
  return [
    removeSelf,
    `try { ${runFile(path)} } finally { Set-Content -LiteralPath ${besideScript(statusPath)} -Value "$LASTEXITCODE" -Encoding Ascii }`,
    '',
  ].join('\r\n');
}

async function recordedStatus(remote: Remote, path: string): Promise<number> {
  const recorded = await readHostFile(remote, path, 100).catch((error: unknown) => {
    remote.signal.throwIfAborted();
    throw new PluginError(endedEarly, { cause: error });
  });
  const status = Number.parseInt(String(recorded), 10);
  // Ctrl-C stops PowerShell before it notes a status.
  return Number.isNaN(status) ? exitCodes.interrupted : localStatus(status);
}

/** Windows' statuses have 32 bits, and a failure must not become 0 here. */
function localStatus(status: number): number {
  return status === 0 ? 0 : status & 0xff || 1;
}

function runFile(path: string): string {
  return `powershell.exe -NoProfile -ExecutionPolicy Bypass -File ${path}`;
}

export function isShell({ words, script }: Command): boolean {
  return words.length === 0 && script === undefined;
}

export async function startCommand(
  remote: Remote,
  command: Command,
  pty: PseudoTtyOptions | undefined,
): Promise<RemoteCommand> {
  if (isShell(command)) return startLine(remote, 'powershell.exe -NoLogo', pty);
  const { session, signal } = remote;
  const { words, script } = command;
  const statusPath = pty && newScriptPath();
  const paths = statusPath ? [statusPath] : [];
  const send = async (text: string): Promise<string> => {
    const path = newScriptPath();
    paths.push(path);
    // As a file, the code means the same under either default shell. The byte order mark tells PowerShell it is UTF-8.
    await session.upload(Buffer.from(`\uFEFF${text}`), path, signal);
    return path;
  };
  // Code that does not parse, throws or is interrupted has not cleaned up after itself.
  const cleanUp = (): Promise<void> => session.removeScript(...paths);
  try {
    const scriptPath = script === undefined ? undefined : await send(script);
    const path = await send(launcher(scriptPath ? scriptCall(scriptPath, words) : toPowerShell(words), scriptPath));
    const first = statusPath ? await send(statusRecorder(path, statusPath)) : path;
    const { channel, ended } = await startLine(remote, `${runFile(first)} ${keepStatus}`, pty);
    const status = statusPath ? ended.then(() => recordedStatus(remote, statusPath)) : ended;
    return { channel, ended: status.finally(cleanUp) };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

async function startLine(
  { session, signal }: Remote,
  line: string,
  pty: PseudoTtyOptions | undefined,
): Promise<RemoteCommand> {
  const connection = await session.connection(signal);
  const channel = await connection.exec(line, { pty }, signal);
  const closed = new Promise<number>((resolve, reject) => {
    channel
      .on('error', () => undefined)
      .once('close', (code: unknown) => {
        if (typeof code === 'number') resolve(localStatus(code));
        else reject(new PluginError(endedEarly));
      });
  });
  return { channel, ended: connection.during(signal, () => closed, Infinity) };
}
