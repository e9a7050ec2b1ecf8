import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Computer } from '../computer.ts';
import type { HostKey } from '../host.ts';
import { findTool } from '../tools.ts';

export const AUTHORIZED_KEYS = 'C:\\ProgramData\\ssh\\administrators_authorized_keys';
export const SSHD_CONFIG = 'C:\\ProgramData\\ssh\\sshd_config';

const KINDS = [['rsa', '-b', '2048'], ['ecdsa'], ['ed25519']];
const keyFile = (kind: string | undefined): string => `C:\\ProgramData\\ssh\\ssh_host_${kind}_key`;

export const HOST_KEY_FILES = KINDS.map(([kind]) => keyFile(kind));

export function generateHostKeys({ disk, options }: Computer): Promise<HostKey[]> {
  const keygen = findTool('ssh-keygen', options.toolsBin);
  return Promise.all(
    KINDS.map(async (kind) => {
      const file = keyFile(kind[0]);
      disk.remove(file);
      await promisify(execFile)(keygen, ['-q', '-t', ...kind, '-N', '', '-C', 'host', '-f', disk.real(file)]);
      return parseKey(disk.read(`${file}.pub`));
    }),
  );
}

export function setAuthorizedKeys({ disk }: Computer, lines: string[]): void {
  disk.write(AUTHORIZED_KEYS, lines.map((line) => `${line.trim()}\n`).join(''));
  disk.setAcl(AUTHORIZED_KEYS, { protected: true, trustees: ['SY', 'BA'] });
}

/** The file that sshd takes keys from. Without Windows' own block for administrators in its configuration, the user's. */
export function heededKeysFile({ disk, home }: Pick<Computer, 'disk' | 'home'>): string | undefined {
  if (disk.exists(SSHD_CONFIG) && !/^Match Group administrators/im.test(disk.read(SSHD_CONFIG))) {
    const own = `${home}\\.ssh\\authorized_keys`;
    return disk.exists(own) ? own : undefined;
  }
  // Windows' sshd ignores this one if anyone else has access to it.
  const isPrivate =
    disk.exists(AUTHORIZED_KEYS) && disk.acl(AUTHORIZED_KEYS).trustees.every((each) => ['SY', 'BA'].includes(each));
  return isPrivate ? AUTHORIZED_KEYS : undefined;
}

export function accepts({ disk, home, options }: Computer, user: string, publicKeyLine: string): boolean {
  const file = heededKeysFile({ disk, home });
  if (user.toLowerCase() !== options.user.toLowerCase() || file === undefined) return false;
  const { base64 } = parseKey(publicKeyLine);
  return (
    base64 !== '' &&
    disk
      .read(file)
      .split('\n')
      .some((line) => !line.startsWith('#') && line.split(/\s+/).includes(base64))
  );
}

function parseKey(line: string): HostKey {
  const [type = '', base64 = ''] = line.trim().split(/\s+/);
  return { type, base64 };
}
