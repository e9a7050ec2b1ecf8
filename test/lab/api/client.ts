import type { IncomingMessage } from 'node:http';
import { type Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeObject } from './objects.ts';

export interface Connection {
  url: string;
  agent: Agent;
  token: string;
  /** It becomes the field manager of what is written. */
  userAgent?: string;
}

export class ApiError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** For `.catch`: turns the given HTTP statuses into `undefined`. */
export function tolerate(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

/** The API server by REST path, with raw JSON in and out. */
export class Api {
  readonly #connection: Connection;
  readonly #signal: AbortSignal | undefined;

  constructor(connection: Connection, signal?: AbortSignal) {
    this.#connection = connection;
    this.#signal = signal;
  }

  /** A client that starts no request once the signal has fired. Those under way finish, so nothing lands later. */
  until(signal: AbortSignal): Api {
    return new Api(this.#connection, signal);
  }

  as(userAgent: string): Api {
    return new Api({ ...this.#connection, userAgent }, this.#signal);
  }

  get<T = KubeObject>(path: string): Promise<T | undefined> {
    return this.send<T>('GET', path).catch(tolerate(404));
  }

  /** Like `get`, for an object that has to be there. */
  read<T = KubeObject>(path: string): Promise<T> {
    return this.send<T>('GET', path);
  }

  async list<T = KubeObject>(path: string): Promise<T[]> {
    return (await this.send<{ items: T[] }>('GET', path)).items;
  }

  create<T = KubeObject>(path: string, object: object): Promise<T> {
    return this.send<T>('POST', path, object);
  }

  patch<T = KubeObject>(path: string, mergePatch: object): Promise<T> {
    return this.send<T>('PATCH', path, mergePatch);
  }

  /** Takes the fields of the status, or a whole patch that has `status` in it. */
  patchStatus<T = KubeObject>(path: string, status: object): Promise<T> {
    return this.patch<T>(`${path}/status`, 'status' in status ? status : { status });
  }

  /** An object that is already gone is no error. */
  async delete(path: string, options?: object): Promise<void> {
    await this.send('DELETE', path, options).catch(tolerate(404));
  }

  async send<T = KubeObject>(method: string, path: string, body?: object): Promise<T> {
    return JSON.parse(await text(await this.open(method, path, body))) as T;
  }

  async open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    this.#signal?.throwIfAborted();
    const { url, agent, token } = this.#connection;
    const payload = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
      'user-agent': this.#connection.userAgent ?? 'lab',
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, agent, headers }, resolve)
        .on('error', reject)
        .end(payload);
    });
    const code = response.statusCode ?? 0;
    if (code >= 300) throw new ApiError(code, `${method} ${path}: ${messageOf(await text(response))}`);
    return response;
  }
}

function messageOf(body: string): string {
  return body.startsWith('{') ? ((JSON.parse(body) as { message?: string }).message ?? body) : body.trim();
}
