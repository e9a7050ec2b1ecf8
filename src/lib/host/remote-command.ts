import type { ClientChannel, PseudoTtyOptions } from 'ssh2';
import { PluginError, UsageError } from '../errors.ts';
import type { Connection } from './connection.ts';

/** cmd takes no longer line, and may be the host's default shell. */
const longestLine = 8191;
const statusMarker = '#oc-windows-exit:';

export interface RemoteCommand {
  channel: ClientChannel;
  ended: Promise<number>;
}

/** One word is PowerShell code. Several are a program and its arguments, and each stays one word. */
export function toPowerShell(words: readonly string[]): string {
  if (words.length === 1) return words[0] ?? '';
  // PowerShell takes the typographic quotes for quotes too.
  const quoted = words.map((word) => (/^[\w.:\\/=+*?-]+$/.test(word) ? word : `'${word.replace(/['\u2018-\u201B]/g, '$&$&')}'`));
  return `& ${quoted.join(' ')}`;
}

/**
 * The code goes encoded, so that it means the same under either default shell. PowerShell as the default shell turns
 * every failure's status into 1, so the script also says its status on stderr, where there is no terminal to see it.
 */
function commandLine(words: readonly string[], pty: boolean): string {
  if (words.length === 0) return 'powershell.exe -NoLogo';
  const script = [
    "$ProgressPreference='SilentlyContinue';$global:LASTEXITCODE=0;$ocwStatus=$null",
    // Windows PowerShell would send errors as XML.
    'try{&{',
    toPowerShell(words).replace(/(?<=^|[;{\n]\s*)exit\s+(\d+)(?=\s*($|[;}\n]))/g, '$global:ocwStatus=$1;exit $1'),
    '$global:ocwOk=$?}2>&1|%{if($_-is[Management.Automation.ErrorRecord]){[Console]::Error.WriteLine("$_")}else{$_}}|Out-Default',
    '$ocwStatus=if($global:ocwOk){0}elseif($LASTEXITCODE){$LASTEXITCODE}else{1}',
    '}catch{[Console]::Error.WriteLine("$_");$ocwStatus=1}',
    pty ? '' : `finally{if($ocwStatus){[Console]::Error.Write("${statusMarker}$ocwStatus")}}`,
    'exit $ocwStatus',
  ].join('\n');
  const line = `powershell.exe -NoProfile -OutputFormat Text -EncodedCommand ${Buffer.from(script, 'utf16le').toString('base64')}`;
  if (line.length <= longestLine) return line;
  throw new UsageError('the command is too long for a Windows command line: the limit is about 2,500 characters', { hints: ['Copy it to the host as a script with cp, and run that.'] });
}

export async function startCommand(connection: Connection, words: readonly string[], pty: PseudoTtyOptions | undefined, signal: AbortSignal): Promise<RemoteCommand> {
  const channel = await connection.exec(commandLine(words, pty !== undefined), { pty }, signal);
  let stated: number | undefined;
  const push = channel.stderr.push.bind(channel.stderr);
  channel.stderr.push = (chunk: Buffer | null): boolean => {
    const at = chunk?.lastIndexOf(statusMarker) ?? -1;
    if (!chunk || at < 0) return push(chunk);
    stated = Number.parseInt(chunk.subarray(at + statusMarker.length).toString());
    return at === 0 || push(chunk.subarray(0, at));
  };
  const closed = new Promise<number>((resolve, reject) => {
    channel.on('error', () => undefined).once('close', (code: unknown) => {
      if (typeof code === 'number') setImmediate(() => resolve(stated === undefined ? code : stated & 0xff || 1));
      else reject(new PluginError('the remote command was ended before it gave a status'));
    });
  });
  return { channel, ended: connection.during(signal, () => closed, Infinity) };
}
