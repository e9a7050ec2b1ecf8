import type { ServerResponse } from 'node:http';
import type { ContainerLog, LogLine } from './container.ts';

export function servePodLog(log: ContainerLog, query: URLSearchParams, response: ServerResponse): void {
  const number = (name: string): number => Number(query.get(name) ?? Infinity);
  const sinceTime = query.get('sinceTime');
  const since = sinceTime ? Date.parse(sinceTime) : Date.now() - number('sinceSeconds') * 1000;
  let room = number('limitBytes');

  function send(line?: LogLine): void {
    if (response.writableEnded) return;
    if (!line) return void response.end();
    const stamp = query.get('timestamps') === 'true' ? `${line.time.toISOString().replace('Z', '000000Z')} ` : '';
    const bytes = Buffer.from(`${stamp}${line.text}\n`).subarray(0, room);
    response.write(bytes);
    room -= bytes.length;
    if (room === 0) response.end();
  }

  response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
  const tail = log.lines.slice(Math.max(0, log.lines.length - number('tailLines')));
  for (const line of tail) if (line.time.getTime() >= since) send(line);
  if (query.get('follow') === 'true') response.on('close', log.follow(send));
  else send();
}
