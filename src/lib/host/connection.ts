import type { Duplex } from 'node:stream';
import type { ClientChannel, ExecOptions, SFTPWrapper } from 'ssh2';
import type SftpClient from 'ssh2-sftp-client';
import { abortable } from '../abortable.ts';
import { messageOf, PluginError } from '../errors.ts';
import { type Credentials, handshake, type Link, newSftpClient } from './handshake.ts';
import { ConnectionLost, type HostKey } from './session.ts';

const answerSeconds = 60;

/** One SSH connection. Every call ends when the connection does, which ssh2's own do not always. */
export class Connection {
  readonly hostKey: HostKey;
  readonly #link: Link;
  readonly #files: ReturnType<typeof newSftpClient>;
  readonly #title: string;
  readonly #ended = new AbortController();
  #sftp?: Promise<SFTPWrapper>;

  private constructor(files: ReturnType<typeof newSftpClient>, link: Link, title: string) {
    this.#files = files;
    this.#link = link;
    this.#title = title;
    this.hostKey = link.hostKey;
    link.client.on('close', () => this.end()).on('error', (error) => this.end(error.message));
    link.socket.on('close', () => this.end());
  }

  static async open(socket: Duplex, credentials: Credentials, title: string, signal: AbortSignal): Promise<Connection> {
    const files = newSftpClient();
    files.client.setMaxListeners(0);
    return new Connection(files, await handshake(files.client, socket, credentials, signal), title);
  }

  /** Fires, with a `ConnectionLost`, when the connection has ended for any reason. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  end(reason?: string): void {
    const hints = ['Run the command again: it goes on from what it finds.'];
    this.#ended.abort(
      new ConnectionLost(`lost the SSH connection to ${this.#title}${reason ? `: ${reason}` : ''}`, { hints }),
    );
    this.#link.socket.destroy();
  }

  /** Waits for `work` while the connection lasts. If it stalls, by not calling `alive`, the connection is ended. */
  async during<T>(
    signal: AbortSignal,
    work: (alive: () => void) => Promise<T>,
    stallMs: number = answerSeconds * 1000,
  ): Promise<T> {
    this.ended.throwIfAborted();
    const stall = Number.isFinite(stallMs)
      ? setTimeout(() => this.end(`nothing came for ${stallMs / 1000}s`), stallMs)
      : undefined;
    try {
      return await abortable(
        abortable(
          work(() => stall?.refresh()),
          this.ended,
        ),
        signal,
      );
    } catch (error) {
      signal.throwIfAborted();
      // A dying connection fails its calls just before it says that it has ended.
      await new Promise(setImmediate);
      this.ended.throwIfAborted();
      if (/^(Not connected|No response from server)/.test(messageOf(error))) this.end();
      this.ended.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(stall);
    }
  }

  exec(command: string, options: ExecOptions, signal: AbortSignal): Promise<ClientChannel> {
    return this.#ask(signal, (done) => this.#link.client.exec(command, options, done));
  }

  /** A connection from the host to one of its own ports. */
  forward(port: number, signal: AbortSignal): Promise<ClientChannel> {
    return this.#ask(signal, (done) => this.#link.client.forwardOut('127.0.0.1', 0, '127.0.0.1', port, done));
  }

  async files(signal: AbortSignal): Promise<{ client: SftpClient; sftp: SFTPWrapper }> {
    this.#sftp ??= this.#ask<SFTPWrapper>(this.ended, (done) => this.#link.client.sftp(done)).catch(
      (error: unknown) => {
        if (error instanceof PluginError) throw error;
        throw new PluginError(`cannot start SFTP on ${this.#title}: ${messageOf(error)}`, {
          hints: ["sshd_config needs its sftp Subsystem line, and the default shell's profile must print nothing."],
        });
      },
    );
    const sftp = await abortable(this.#sftp, signal);
    // The client would log in itself, and start SFTP even for a command that needs none.
    this.#files.sftp = sftp;
    if (sftp.listenerCount('error') === 0)
      sftp.on('error', (error: Error) => this.end(error.message)).on('close', () => this.end());
    return { client: this.#files, sftp };
  }

  #ask<T>(signal: AbortSignal, request: (done: (error: Error | undefined, answer: T) => void) => unknown): Promise<T> {
    return this.during(
      signal,
      () =>
        new Promise((resolve, reject) => void request((error, answer) => (error ? reject(error) : resolve(answer)))),
    );
  }
}

/** Windows' SFTP server takes `/C:/k/kubelet.exe`. A relative path is below the user's home. */
export function sftpPath(path: string): string {
  return path.replaceAll('\\', '/').replace(/^(?=[a-z]:)/i, '/');
}
