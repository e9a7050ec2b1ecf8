import { Readable, Writable } from 'node:stream';
import { WebSocketHandler as Channels } from '@kubernetes/client-node/dist/web-socket-handler.js';
import * as v from 'valibot';
import type WebSocket from 'ws';
import { PluginError } from '../../errors.ts';
import { ApiError } from '../api-error.ts';
import type { RemoteProcess } from '../api.ts';
import { jsonOf } from './body.ts';

const highWaterMark = 1024 * 1024;
const stderrKept = 64 * 1024;
const pingMs = 15_000;
const pingsUntilDead = 4;

const statusSchema = v.object({
  status: v.string(),
  message: v.optional(v.string(), 'no reason given'),
  details: v.optional(
    v.object({ causes: v.optional(v.array(v.partial(v.object({ reason: v.string(), message: v.string() }))), []) }),
    {},
  ),
});

interface Options {
  /** Where the process runs, for errors. */
  name: string;
  stdin: boolean;
  /** Any of them ends it. */
  signals: AbortSignal[];
}

/** A process behind an open exec stream, in which each message starts with the number of its channel. */
export function remoteProcess(socket: WebSocket, { name, stdin: hasStdin, signals }: Options): RemoteProcess {
  const heard = keepAlive(socket);
  const stdin = stdinOf(socket, hasStdin, heard);
  const stdout = new Readable({ highWaterMark, read: () => socket.resume() });
  let stderr = Buffer.alloc(0);
  let status = Buffer.alloc(0);
  let ended = false;
  let settle: (outcome: number | Error) => void;
  const exited: RemoteProcess['exited'] = new Promise((resolve, reject) => {
    settle = (outcome) =>
      typeof outcome === 'number' ? resolve({ code: outcome, stderr: stderr.toString() }) : reject(outcome);
  });

  const end = (outcome: number | Error, cutShort = typeof outcome !== 'number'): void => {
    if (ended) return;
    ended = true;
    for (const signal of signals) signal.removeEventListener('abort', abort);
    if (cutShort) stdout.destroy(outcome as Error);
    else stdout.push(null);
    stdin.destroy();
    socket.terminate();
    settle(outcome);
  };
  const abort = (): void => end(signals.find((signal) => signal.aborted)?.reason as Error);

  socket.on('message', (message: Buffer) => {
    const data = message.subarray(1);
    if (ended || data.length === 0) return;
    if (message[0] === Channels.StdoutStream && !stdout.destroyed && !stdout.push(data)) socket.pause();
    if (message[0] === Channels.StderrStream) stderr = Buffer.concat([stderr, data]).subarray(-stderrKept);
    if (message[0] === Channels.StatusStream) {
      status = Buffer.concat([status, data]);
      const parsed = v.safeParse(statusSchema, jsonOf(status.toString()));
      if (parsed.success) end(outcomeOf(parsed.output, name));
    }
  });
  socket.once('close', () => end(new ApiError(0, `the connection to ${name} was lost before its command had ended`)));
  // Output that nobody wants any more must not hold back the status.
  stdout.once('close', () => socket.resume());
  for (const signal of signals) signal.addEventListener('abort', abort);

  // A caller may listen to only one of these, and each tells the same failure.
  for (const stream of [stdin, stdout]) stream.on('error', () => undefined);
  exited.catch(() => undefined);
  return { stdin, stdout, exited, close: () => end(new PluginError(`the command in ${name} was ended`), false) };
}

function stdinOf(socket: WebSocket, open: boolean, heard: () => void): Writable {
  return new Writable({
    highWaterMark,
    writev(chunks: { chunk: Buffer }[], done) {
      if (!open) return done(new Error('the command was started without stdin'));
      // A failed send closes the socket, which reports it.
      socket.send(Buffer.concat([Buffer.of(Channels.StdinStream), ...chunks.map(({ chunk }) => chunk)]), () => {
        heard();
        done();
      });
    },
    final(done) {
      // Before v5, the end of stdin cannot be told.
      if (!open || !Channels.supportsClose(socket.protocol)) return done();
      socket.send(Buffer.of(Channels.CloseStream, Channels.StdinStream), () => done());
    },
  });
}

/** Keeps an idle stream open through load balancers, and ends a dead one. Gives the way to report a sign of life. */
function keepAlive(socket: WebSocket): () => void {
  let unanswered = 0;
  const heard = (): void => void (unanswered = 0);
  const timer = setInterval(() => {
    // While we are not reading, no answer can be heard.
    if (!socket.isPaused && unanswered++ >= pingsUntilDead) socket.terminate();
    else socket.ping();
  }, pingMs).unref();
  socket.on('pong', heard).on('message', heard);
  socket.once('close', () => clearInterval(timer));
  return heard;
}

function outcomeOf({ status, message, details }: v.InferOutput<typeof statusSchema>, name: string): number | Error {
  if (status === 'Success') return 0;
  const code = Number(details.causes.find(({ reason }) => reason === 'ExitCode')?.message);
  return Number.isInteger(code) ? code : new ApiError(500, `cannot run a command in ${name}: ${message}`);
}
