import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { WebSocket } from 'ws';
import { killGroup } from '../lifeline.ts';
import type { Container, Execution } from './container.ts';
import { failure } from './requests.ts';

const V5 = 'v5.channel.k8s.io';
export const EXEC_PROTOCOLS = [V5, 'v4.channel.k8s.io'];

const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];

/** Runs a command over Kubernetes' channel protocol: each message starts with the number of its stream. */
export async function servePodExec(
  container: Container,
  query: URLSearchParams,
  socket: WebSocket,
  countOutput: (bytes: number) => void,
): Promise<void> {
  const wants = (stream: string): boolean => ['true', '1'].includes(query.get(stream) ?? '');
  const send = (channel: number, data: Uint8Array): Promise<unknown> =>
    new Promise((sent) => socket.send(Buffer.concat([Buffer.of(channel), data]), sent));

  // Waiting for each message to leave is what holds the command back when the client reads slowly.
  async function pump(stream: Readable, channel: number, wanted: boolean): Promise<void> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if (!wanted) continue;
      if (channel === STDOUT) countOutput(chunk.length);
      await send(channel, chunk);
    }
  }

  async function run(execution: Execution): Promise<object> {
    const { child, stdout, stderr } = execution;
    feed(execution, socket);
    if (!wants('stdin')) child.stdin?.end();
    socket.once('close', () => child.exitCode === null && child.signalCode === null && killGroup(child));
    await Promise.all([
      once(child, 'exit'),
      pump(stdout, STDOUT, wants('stdout')),
      pump(stderr, STDERR, wants('stderr')),
    ]);
    return exitStatus(child.exitCode ?? 137);
  }

  socket.on('error', () => socket.terminate());
  // A kubelet opens with an empty message on the first stream that it will write to.
  void send(wants('stdout') ? STDOUT : wants('stderr') ? STDERR : STATUS, Buffer.alloc(0));
  let status: object;
  try {
    status = await run(container.exec(query.getAll('command')));
  } catch (error) {
    status = failure(500, `Internal error occurred: ${(error as Error).message}`, 'InternalError');
  }
  await send(STATUS, Buffer.from(JSON.stringify(status)));
  socket.resume();
  socket.close(1000);
}

function feed({ child: { stdin } }: Execution, socket: WebSocket): void {
  if (!stdin) return;
  stdin.on('error', () => undefined).on('drain', () => socket.resume());
  socket.on('message', (message: Buffer) => {
    if (!stdin.writable) return;
    if (message[0] === STDIN && !stdin.write(message.subarray(1))) socket.pause();
    if (message[0] === CLOSE && message[1] === STDIN && socket.protocol === V5) stdin.end(() => socket.resume());
  });
}

function exitStatus(code: number): object {
  if (code === 0) return { metadata: {}, status: 'Success' };
  return {
    metadata: {},
    status: 'Failure',
    message: `command terminated with non-zero exit code: exit status ${code}`,
    reason: 'NonZeroExitCode',
    details: { causes: [{ reason: 'ExitCode', message: String(code) }] },
  };
}
