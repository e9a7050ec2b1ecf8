import type { IncomingMessage } from 'node:http';
import { STATUS_CODES } from 'node:http';

export interface FrontRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
  body: string;
  watch: boolean;
}

export interface Reply {
  status: number;
  /** Becomes the message of a Kubernetes Status, unless there is a body. */
  message?: string;
  body?: string | object;
  headers?: Record<string, string>;
}

/** A regular expression is tried on `METHOD /path?query`. */
export type Match = RegExp | ((request: FrontRequest) => boolean);

/** A reply answers in the API server's place, `drop` cuts the connection, and nothing lets the request through. */
export type Verdict = Reply | 'drop' | undefined;
export type Respond = (request: FrontRequest) => Verdict | void | Promise<Verdict | void>;

export function describeRequest(incoming: IncomingMessage, body: Buffer): FrontRequest {
  const { pathname, searchParams } = new URL(`https://front${incoming.url}`);
  return {
    method: incoming.method ?? 'GET',
    path: pathname,
    query: searchParams,
    headers: incoming.headers,
    body: body.toString(),
    watch: ['true', '1'].includes(searchParams.get('watch') ?? ''),
  };
}

export function matches(match: Match, request: FrontRequest): boolean {
  if (typeof match === 'function') return match(request);
  const query = request.query.size > 0 ? `?${request.query.toString()}` : '';
  return `${request.method} ${request.path}${query}`.search(match) >= 0;
}

export function failure(code: number, message: string, reason = STATUS_CODES[code]?.replaceAll(' ', '')): object {
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, code };
}

export function render({ status, message, body, headers }: Reply): { headers: Record<string, string>; text: string } {
  const content = body ?? failure(status, message ?? STATUS_CODES[status] ?? '');
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const length = String(Buffer.byteLength(text));
  return { headers: { 'content-type': 'application/json', 'content-length': length, ...headers }, text };
}
