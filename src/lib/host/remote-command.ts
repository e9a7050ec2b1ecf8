import type { ClientChannel, PseudoTtyOptions } from 'ssh2';
import { PluginError } from '../errors.ts';
import type { Reach } from './operations/script.ts';
import { newScriptPath } from './script-file.ts';

export interface RemoteCommand {
  channel: ClientChannel;
  ended: Promise<number>;
}

/** PowerShell as the default shell turns every failure's status into 1. To cmd, these are only more arguments. */
const keepStatus = '; exit $LASTEXITCODE';

/** One word is PowerShell code. Several are a program and its arguments, and each stays one word. */
export function toPowerShell(words: readonly string[]): string {
  if (words.length === 1) return words[0] ?? '';
  const [program = '', ...args] = words;
  // A cmdlet's parameter names must stay bare. Windows PowerShell mangles a program's quotes, dots and empty arguments,
  // so a program gets a finished command line, which `--%` passes on as it is.
  const bare = words.map((word) => (/^[\w.:\\/=+*?-]+$/.test(word) ? word : literal(word)));
  return [
    `if (@(Get-Command ${literal(program)} -ErrorAction SilentlyContinue)[0].CommandType -eq 'Application') {`,
    `$env:OC_WINDOWS_ARGUMENTS = ${literal(args.map(programArgument).join(' '))}`,
    `& ${literal(program)} --% %OC_WINDOWS_ARGUMENTS%`,
    `} else { & ${bare.join(' ')} }`,
  ].join('\r\n');
}

/** PowerShell takes the typographic quotes for quotes too. */
function literal(text: string): string {
  return `'${text.replace(/['\u2018-\u201B]/g, '$&$&')}'`;
}

/** By the rules with which a Windows program splits its command line. */
function programArgument(word: string): string {
  if (/^[^\s"]+$/.test(word)) return word;
  return `"${word.replace(/(\\*)("|$)/g, (_, slashes: string, quote: string) => `${slashes}${slashes}${quote && '\\"'}`)}"`;
}

/** As a file, the code means the same under either default shell. The byte order mark tells PowerShell it is UTF-8. */
function scriptOf(words: readonly string[]): Buffer {
  const lines = [
    "Remove-Item -LiteralPath $PSCommandPath -Force; $ProgressPreference = 'SilentlyContinue'; try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}",
    toPowerShell(words),
    'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }',
  ];
  return Buffer.from(`\uFEFF${lines.join('\r\n')}\r\n`);
}

/** With no words, an interactive PowerShell. */
export async function startCommand(
  reach: Reach,
  words: readonly string[],
  pty: PseudoTtyOptions | undefined,
): Promise<RemoteCommand> {
  if (words.length === 0) return startLine(reach, 'powershell.exe -NoLogo', pty);
  const { session, signal } = reach;
  const path = newScriptPath();
  try {
    await session.write(path, scriptOf(words), { signal });
    const line = `powershell.exe -NoProfile -ExecutionPolicy Bypass -File ${path} ${keepStatus}`;
    const { channel, ended } = await startLine(reach, line, pty);
    // Code that does not parse has not deleted itself.
    return { channel, ended: ended.finally(() => session.removeScript(path)) };
  } catch (error) {
    await session.removeScript(path);
    throw error;
  }
}

async function startLine(
  { session, signal }: Reach,
  line: string,
  pty: PseudoTtyOptions | undefined,
): Promise<RemoteCommand> {
  const connection = await session.connection(signal);
  const channel = await connection.exec(line, { pty }, signal);
  const closed = new Promise<number>((resolve, reject) => {
    channel
      .on('error', () => undefined)
      .once('close', (code: unknown) => {
        // Windows' statuses have 32 bits, and a failure must not become 0 here.
        if (typeof code === 'number') resolve(code === 0 ? 0 : code & 0xff || 1);
        else reject(new PluginError('the remote command was ended before it gave a status'));
      });
  });
  return { channel, ended: connection.during(signal, () => closed, Infinity) };
}
