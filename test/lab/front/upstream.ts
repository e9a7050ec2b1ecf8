import type { IncomingMessage, ServerResponse } from 'node:http';
import { request } from 'node:https';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type ApiServer, NO_ROUTE } from '../control-plane/api-server.ts';
import { failure, type Reply } from './requests.ts';

const HOP_BY_HOP = /^(connection|keep-alive|host|upgrade|transfer-encoding|content-length|sec-websocket-.*)$/;
const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: failure(410, 'too old resource version', 'Expired') })}\n`;

/** The API server as the front uses it: always with the caller's own credentials. */
export class Upstream {
  readonly #server: ApiServer;
  readonly #watches = new Set<() => void>();

  constructor(server: ApiServer) {
    this.#server = server;
  }

  async forward(incoming: IncomingMessage, body: Buffer, response: ServerResponse, watch: boolean): Promise<void> {
    const answer = await this.#send(incoming, body);
    if (response.destroyed) return void answer.destroy();
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer)).flushHeaders();
    if (watch && answer.statusCode === 200) this.#relayWatch(answer, response);
    else pipeline(answer, response, () => undefined);
  }

  /**
   * Has the API server authenticate, authorize, audit and validate an exec or a log request. One that gets as far as
   * needing the kubelet has passed; anything else is the refusal to hand on.
   */
  async refusal(incoming: IncomingMessage): Promise<Reply | undefined> {
    const answer = await this.#send(incoming, Buffer.alloc(0));
    const body = await text(answer);
    const passed = body.includes(NO_ROUTE) || body.includes('Upgrade request required');
    return passed ? undefined : { status: answer.statusCode ?? 502, body };
  }

  expireWatches(): void {
    for (const expire of this.#watches) expire();
  }

  /** Relays whole lines only, so that an expiry never lands inside an event. */
  #relayWatch(answer: IncomingMessage, response: ServerResponse): void {
    let partial = Buffer.alloc(0);
    const end = (last?: string): void => {
      if (!this.#watches.delete(expire)) return;
      answer.destroy();
      response.end(last);
    };
    const expire = (): void => end(EXPIRED);
    this.#watches.add(expire);

    const isJson = answer.headers['content-type']?.includes('json');
    answer.on('data', (chunk: Buffer) => {
      const data = Buffer.concat([partial, chunk]);
      const whole = isJson ? data.lastIndexOf('\n') + 1 : data.length;
      partial = data.subarray(whole);
      if (whole > 0 && !response.writableEnded) response.write(data.subarray(0, whole));
    });
    answer.on('error', () => response.destroy()).on('end', () => end());
    response.on('close', () => end());
  }

  #send(incoming: IncomingMessage, body: Buffer): Promise<IncomingMessage> {
    const { url, agent } = this.#server;
    const headers = { ...endToEnd(incoming), 'content-length': body.length };
    return new Promise((resolve, reject) => {
      request(url, { path: incoming.url, method: incoming.method, headers, agent }, resolve)
        .on('error', reject)
        .end(body);
    });
  }
}

/** Repeated headers stay apart: `Impersonate-Group` means something else once it is joined with commas. */
function endToEnd({ headersDistinct }: IncomingMessage): NodeJS.Dict<string[]> {
  return Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => !HOP_BY_HOP.test(name)));
}
