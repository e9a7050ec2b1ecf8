import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { Transform } from 'node:stream';
import { listenOnLoopback } from '../../loopback.ts';
import type { Computer } from '../computer.ts';
import { Bridge } from '../shell/bridge.ts';
import { prepareSshd, type SshdProcess } from './sshd.ts';

/** The host's SSH port. Each connection gets its own sshd, on pipes, so none can outlive the lab. */
export class SshServer {
  port = 0;
  connections = 0;
  bytesReceived = 0;
  readonly bridge: Bridge;
  readonly #computer: Computer;
  readonly #startSshd: (connection: string) => SshdProcess;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #open = new Map<Socket, string>();
  readonly #exits = new Set<Promise<unknown>>();
  #cutAt = Infinity;

  constructor(computer: Computer) {
    this.#computer = computer;
    this.bridge = new Bridge(computer);
    this.#startSshd = prepareSshd(computer, this.bridge.loginShell);
    computer.tasks.launch = (line, output) => this.bridge.startBatch(line, output);
    computer.dropConnections = () => this.#drop([...this.#open.keys()]);
  }

  get openConnections(): number {
    return this.#open.size;
  }

  async start(): Promise<void> {
    await this.bridge.start();
    this.port = await listenOnLoopback(this.#server);
  }

  cutAfterBytes(count: number): void {
    this.#cutAt = this.bytesReceived + count;
  }

  async stop(): Promise<void> {
    this.#computer.dropConnections();
    await Promise.all([once(this.#server.close(), 'close'), this.bridge.stop(), ...this.#exits]);
  }

  #accept(socket: Socket): void {
    socket.on('error', () => undefined);
    // Closing the port instead could lose it to another listener.
    const { services, traits } = this.#computer;
    if (services.get('sshd')?.state !== 'Running' || !traits.openPorts.includes('22'))
      return void socket.resetAndDestroy();

    const connection = String(++this.connections);
    this.#open.set(socket, connection);
    this.bridge.admit(connection);
    const sshd = this.#startSshd(connection);
    const exit = new Promise((resolve) => sshd.once('close', resolve).once('error', resolve));
    this.#exits.add(exit);
    void exit.then(() => this.#exits.delete(exit));

    sshd.stdin.on('error', () => socket.destroy());
    socket.pipe(this.#meter(socket)).pipe(sshd.stdin);
    sshd.stdout.pipe(socket);
    socket.once('close', () => {
      this.#forget(socket);
      sshd.stdin.destroy();
      sshd.stdout.destroy();
    });
  }

  #meter(socket: Socket): Transform {
    return new Transform({
      transform: (chunk: Buffer, _encoding, done) => {
        const passed = socket.destroyed ? Buffer.alloc(0) : chunk.subarray(0, this.#cutAt - this.bytesReceived);
        this.bytesReceived += passed.length;
        if (!socket.destroyed && this.bytesReceived >= this.#cutAt) {
          this.#cutAt = Infinity;
          this.#drop([socket]);
        }
        done(null, passed);
      },
    });
  }

  #drop(sockets: Socket[]): void {
    if (sockets.length === 0) return;
    for (const socket of sockets) {
      this.#forget(socket);
      if (socket.writable) socket.resetAndDestroy();
      else socket.destroy();
    }
    this.#computer.journal.record({ type: 'connections-dropped', count: sockets.length });
  }

  #forget(socket: Socket): void {
    const connection = this.#open.get(socket);
    if (connection) this.bridge.hangUp(connection);
    this.#open.delete(socket);
  }
}
