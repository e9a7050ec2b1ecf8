import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import SSHConfig from 'ssh-config';
import { messageOf, UsageError } from '../errors.ts';
import { decodeText } from '../text.ts';
import { matchesGlob } from './glob.ts';

/** What the user's OpenSSH configuration says of one name. */
export interface SshSettings {
  hostName: string;
  port: number;
  user?: string;
  proxyJump?: string;
  identityFiles: string[];
  knownHostsFiles: string[];
  /** The name under which OpenSSH files the host's key. */
  knownAs: string;
}

const deepestInclude = 16;

export class SshConfig {
  readonly #config: SSHConfig;

  /** `file` is from `--ssh-config`. Without it, a missing `~/.ssh/config` is an empty one. */
  constructor(file?: string) {
    const path = file ?? join(homedir(), '.ssh', 'config');
    try {
      this.#config = SSHConfig.parse(file === undefined && !existsSync(path) ? '' : withIncludes(path, 0));
    } catch (error) {
      throw new UsageError(`cannot read the SSH configuration ${path}: ${messageOf(error)}`, {
        hints: ['Correct it, or name another with --ssh-config FILE.'],
      });
    }
  }

  settingsFor(name: string, typedPort?: number): SshSettings {
    // `Match exec` would hand a name from the cluster to a shell.
    const found = this.#config.compute(name, { ignoreCase: true, matchExec: false });
    const all = (key: string): string[] => [found[key] ?? []].flat();
    const [alias] = all('hostkeyalias');
    const hostName = all('hostname')[0]?.replaceAll('%h', name) ?? name;
    const port = typedPort ?? Number(all('port')[0] ?? 22);
    if (!isPort(port))
      throw new UsageError(`the SSH configuration gives ${name} the port "${all('port')[0]}", which is not one`);
    const [proxyJump] = all('proxyjump');
    const knownHosts = all('userknownhostsfile');
    return {
      hostName,
      port,
      user: all('user')[0],
      proxyJump: proxyJump?.toLowerCase() === 'none' ? undefined : proxyJump,
      identityFiles: all('identityfile').map(fromHome),
      knownHostsFiles: (knownHosts.length > 0 ? knownHosts : ['~/.ssh/known_hosts']).map(fromHome),
      knownAs: alias ?? (port === 22 ? hostName : `[${hostName}]:${port}`),
    };
  }
}

export function isPort(port: number): boolean {
  return Number.isInteger(port) && port > 0 && port < 65536;
}

export function fromHome(path: string): string {
  return path.replace(/^(~|%d)(?=[\\/])/, () => homedir());
}

function withIncludes(path: string, depth: number): string {
  if (depth > deepestInclude) throw new Error('its Include lines go round in a circle');
  let section = 'Host *';
  const expand = (line: string): string => {
    const [, keyword = '', value = ''] = /^\s*(\w+)[\s=]+(.*)$/.exec(line) ?? [];
    if (/^(host|match)$/i.test(keyword)) section = line;
    if (!/^include$/i.test(keyword)) return line;
    const patterns = (value.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ''));
    // What follows an Include belongs to the section that the Include is in.
    return patterns
      .flatMap(filesMatching)
      .map((file) => `${withIncludes(file, depth + 1)}\n${section}`)
      .join('\n');
  };
  return decodeText(readFileSync(path))
    .split(/\r\n|\r|\n/)
    .map(expand)
    .join('\n');
}

function filesMatching(pattern: string): string[] {
  const path = resolve(homedir(), '.ssh', fromHome(pattern));
  const folder = dirname(path);
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => !entry.isDirectory() && matchesGlob(basename(path), entry.name))
    .map(({ name }) => join(folder, name))
    .sort();
}
