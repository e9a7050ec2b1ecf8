import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Channel, Reply, WireRequest } from './channel.ts';
import { abortable } from '../../abortable.ts';
import type { Dial } from './dial.ts';
import { http1Channel } from './http1.ts';
import { http2Channel } from './http2.ts';

/** The way to the API server with one client certificate: HTTP/2 where it is offered, opened again when lost. */
export class Connection {
  readonly #url: URL;
  readonly #dial: Dial;
  readonly #closed: AbortSignal;
  #channel?: Promise<Channel>;

  constructor(url: URL, dial: Dial, closed: AbortSignal) {
    this.#url = url;
    this.#dial = dial;
    this.#closed = closed;
  }

  async send(request: WireRequest): Promise<Reply> {
    this.#channel ??= this.#open();
    const channel = await abortable(this.#channel, request.signal);
    return channel.send(request);
  }

  /** A connection of its own, for a request that takes it over. */
  dialHttp1(signal: AbortSignal): Promise<Socket> {
    return this.#dial(['http/1.1'], signal);
  }

  #open(): Promise<Channel> {
    const forget = (): void => {
      if (this.#channel === opening) this.#channel = undefined;
    };
    const opening: Promise<Channel> = this.#dial(['h2', 'http/1.1'], this.#closed).then((socket) =>
      (socket as TLSSocket).alpnProtocol === 'h2'
        ? http2Channel(socket, this.#url, forget, this.#closed)
        : http1Channel(socket, this.#url, () => this.dialHttp1(this.#closed), this.#closed),
    );
    opening.catch(forget);
    return opening;
  }
}
