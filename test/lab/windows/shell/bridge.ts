import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { listenOnLoopback } from '../../loopback.ts';
import type { Computer } from '../computer.ts';
import type { RunResult } from '../host.ts';
import type { Batch } from '../tasks.ts';
import { findTool, withoutRoot } from '../tools.ts';
import { quote } from './bash.ts';
import { answer } from './requests.ts';

const NEAR_END = fileURLToPath(new URL('bridge.bash', import.meta.url));

/**
 * How the processes of an SSH session reach their host, which lives in the lab's process. A request is a list of
 * NUL-terminated fields: the token, the SSH connection's number, a count, and that many words.
 */
export class Bridge {
  readonly loginShell: string;
  readonly #computer: Computer;
  readonly #bin: string;
  readonly #token = randomUUID();
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Map<string, Set<Socket>>();

  constructor(computer: Computer) {
    this.#computer = computer;
    this.#bin = join(computer.options.dir, 'bin');
    this.loginShell = join(this.#bin, 'login');
  }

  async start(): Promise<void> {
    const port = await listenOnLoopback(this.#server);
    const preamble = [
      `#!${findTool('bash')}`,
      `export LAB_PORT=${port} LAB_TOKEN=${this.#token} LAB_BIN=${quote(this.#bin)} PATH=${quote(process.env.PATH ?? '')}`,
      `source ${quote(NEAR_END)}`,
    ].join('\n');
    mkdirSync(this.#bin, { recursive: true });
    writeFileSync(this.loginShell, `${preamble}\nsession "\${@:2}"\n`, { mode: 0o700 });
    writeFileSync(join(this.#bin, 'powershell.exe'), `${preamble}\nask powershell "$@"\n`, { mode: 0o700 });
  }

  admit(connection: string): void {
    this.#sockets.set(connection, new Set());
  }

  /** Outside any SSH connection, so no dropping of those ends it. */
  async runPowerShell(args: string[]): Promise<RunResult> {
    const connection = randomUUID();
    this.admit(connection);
    const [program = '', ...words] = withoutRoot([join(this.#bin, 'powershell.exe'), ...args]);
    const child = spawn(program, words, { env: { LAB_CONNECTION: connection }, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    this.hangUp(connection);
    return { code: child.exitCode ?? 1, stdout, stderr };
  }

  /** Runs a command as a session of its own, which no SSH connection owns. Like any session, it ends with the lab. */
  startBatch(line: string, output: (chunk: Buffer) => void): Batch {
    const connection = randomUUID();
    this.admit(connection);
    const [program = '', ...words] = withoutRoot([this.loginShell, '-c', line]);
    const env = { LAB_CONNECTION: connection };
    const child = spawn(program, words, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', output);
    const kill = (): void => this.hangUp(connection);
    const exited = once(child, 'close').then(() => (kill(), child.exitCode ?? 1));
    return { connection, exited, kill };
  }

  /** Ends every process of that SSH connection. */
  hangUp(connection: string): void {
    for (const socket of this.#sockets.get(connection) ?? []) socket.end().resume();
    this.#sockets.delete(connection);
  }

  /** Resolves when the processes that were hung up on have gone. */
  async stop(): Promise<void> {
    await once(this.#server.close(), 'close');
  }

  #accept(socket: Socket): void {
    let received = Buffer.alloc(0);
    const read = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      const fields = received.toString('latin1').split('\0');
      const length = 3 + Number(fields[2]);
      if (!(fields.length > length)) return;
      socket.off('data', read).pause();
      const head = fields.slice(0, length);
      socket.unshift(received.subarray(head.join('\0').length + 1));
      this.#serve(
        socket,
        head.map((field) => Buffer.from(field, 'latin1').toString()),
      );
    };
    socket.on('data', read).on('error', () => undefined);
  }

  #serve(socket: Socket, [token, connection = '', , verb = '', ...args]: string[]): void {
    const sockets = this.#sockets.get(connection);
    if (token !== this.#token || !sockets) return void socket.destroy();
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    answer(this.#computer, socket, verb, args);
  }
}
