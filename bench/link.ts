import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback, LOOPBACK } from '../test/lab/loopback.ts';

/** A loopback port that leads to another as a far link would. Opening a connection costs a round trip too. */
export function farLink(port: number, roundTripMs: number, bitsPerSecond: number = Infinity): Promise<number> {
  function carry(from: Socket, to: Socket, notBefore: number): void {
    const queue: { at: number; chunk: Buffer | null }[] = [];
    let freeAt = notBefore;
    const deliver = (): void => {
      for (; queue[0] && queue[0].at <= performance.now(); queue.shift())
        to[queue[0].chunk ? 'write' : 'end'](queue[0].chunk ?? '');
      if (queue[0]) setTimeout(deliver, queue[0].at - performance.now());
    };
    const send = (chunk: Buffer | null): void => {
      freeAt = Math.max(freeAt, performance.now()) + ((chunk?.length ?? 0) * 8000) / bitsPerSecond;
      if (queue.push({ at: freeAt + roundTripMs / 2, chunk }) === 1) deliver();
    };
    from
      .on('data', send)
      .on('close', () => send(null))
      .on('error', () => undefined);
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: LOOPBACK, port, noDelay: true });
    const opened = performance.now() + roundTripMs;
    carry(near, far, opened);
    carry(far, near, opened - roundTripMs / 2);
  });
  return listenOnLoopback(server.unref());
}
