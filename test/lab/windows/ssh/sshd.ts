import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { Computer } from '../computer.ts';
import { findNssWrapper, findTool, STAND_IN_ID, withoutRoot } from '../tools.ts';
import { heededKeysFile, HOST_KEY_FILES } from './keys.ts';
import { SFTP_SUBSYSTEM } from './sftp.ts';

export type SshdProcess = ChildProcessByStdio<Writable, Readable, null>;

/**
 * Writes sshd's configuration, and returns a way to start one sshd for one connection, on its stdin and stdout.
 * nss_wrapper shows it a passwd file in which the host's user is whoever runs the lab.
 */
export function prepareSshd(
  { disk, home, options }: Computer,
  loginShell: string,
): (connection: string) => SshdProcess {
  const write = (name: string, lines: string[]): string => {
    writeFileSync(join(options.dir, name), `${lines.join('\n')}\n`);
    return join(options.dir, name);
  };
  // As root, sshd insists on an account and a folder of its own.
  const root = process.getuid?.() === 0;
  const [uid, gid] = root ? [STAND_IN_ID, STAND_IN_ID] : [process.getuid?.(), process.getgid?.()];

  const spellings = [...new Set([options.user, options.user.toLowerCase()])];
  const env = {
    LD_PRELOAD: findNssWrapper(options.toolsBin),
    NSS_WRAPPER_PASSWD: write(
      'passwd',
      spellings.map((user) => `${user}:*:${uid}:${gid}::${disk.real(home)}:${loginShell}`),
    ),
    NSS_WRAPPER_GROUP: write('group', [`users:*:${gid}:`]),
  };
  const config = write('sshd_config', [
    ...HOST_KEY_FILES.map((file) => `HostKey "${disk.real(file)}"`),
    'AuthenticationMethods publickey',
    'StrictModes no',
    'PermitUserRC no',
    'PrintMotd no',
    'AllowAgentForwarding no',
    'AllowStreamLocalForwarding no',
    'AllowTcpForwarding local',
    'PermitOpen 127.0.0.1:*',
    `Subsystem sftp ${SFTP_SUBSYSTEM}`,
  ]);
  const sshd = [findTool('sshd', options.toolsBin), '-i', '-f', config, '-E', join(options.dir, 'sshd.log')];
  const [program = '', ...args] = withoutRoot(sshd);

  const keysFile = (): string => {
    const file = heededKeysFile({ disk, home });
    return file === undefined ? 'none' : `"${disk.real(file)}"`;
  };

  return (connection) =>
    spawn(program, [...args, '-o', `AuthorizedKeysFile ${keysFile()}`, '-o', `SetEnv LAB_CONNECTION=${connection}`], {
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
}
