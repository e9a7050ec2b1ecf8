import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TestContext } from 'vitest';
import type { Operator } from '../../../src/lib/fleet/model/objects.ts';
import type { GeneratedFile } from '../../../src/lib/fleet/desired/desired-files.ts';
import { Connection } from '../../../src/lib/host/ssh/connection.ts';
import type { Trust } from '../../../src/lib/host/keys/trust.ts';
import { Unreachable } from '../../../src/lib/host/errors.ts';
import { Session } from '../../../src/lib/host/session.ts';
import { ensureTools } from '../../lab/tools.ts';
import { type HostOptions, startHost } from '../../lab/windows/index.ts';

export const WORK = 'C:\\k\\oc-windows';
export const STAGED = `${WORK}\\staged`;
export const operator = { contract: { wicd: true, containerd: true } } as Operator;

export const sha256 = (content: string) => createHash('sha256').update(content).digest('hex');

export function generated(target: string, content: string): GeneratedFile {
  return { kind: 'generated', target, content: Buffer.from(content), services: [], matches: () => false };
}

/** One of the lab's hosts with no cluster, and the plugin's session with it. */
export async function loneHost({ onTestFinished, signal }: TestContext, options: Partial<HostOptions> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'host-'));
  const toolsBin = await ensureTools();
  const keyFile = join(dir, 'key');
  execFileSync(join(toolsBin, 'ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-f', keyFile]);
  const [address, user] = ['198.18.0.1', 'Administrator'];
  const host = await startHost({
    name: 'win-a',
    hostname: 'win-a',
    address,
    user,
    dir,
    toolsBin,
    shell: 'cmd',
    authorizedKeys: [readFileSync(`${keyFile}.pub`, 'utf8')],
    containersFeature: true,
    cluster: { internalUrl: '', localUrl: '' },
    ignition: () => Promise.resolve(''),
    ...options,
  });
  const trust = { types: [], knows: () => true, rememberAccepted: () => Promise.resolve() } as unknown as Trust;
  const methods = [{ type: 'publickey' as const, username: user, key: readFileSync(keyFile) }];
  const logIn = async (signal: AbortSignal) => ({
    route: 'directly',
    connection: await Connection.open(connect(host.port, '127.0.0.1'), { user, methods, trust }, 'win-a', signal).catch(
      (error: Error) => Promise.reject(new Unreachable(error.message)),
    ),
  });
  const session = new Session({ title: 'win-a', address, user, pinnable: true, logIn }, await logIn(signal));
  onTestFinished(async () => {
    await session.close();
    await host.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  return {
    host,
    reach: { session, signal },
    put(path: string, content: string | Buffer) {
      mkdirSync(dirname(host.path(path)), { recursive: true });
      writeFileSync(host.path(path), content);
    },
    read: (path: string) => readFileSync(host.path(path), 'utf8'),
    below: (folder: string) => Object.keys(host.snapshot()).filter((path) => path.startsWith(`${folder}\\`)),
    count: (type: string) => host.journal.filter((entry) => entry.type === type).length,
  };
}
