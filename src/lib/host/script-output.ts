import * as v from 'valibot';
import { PluginError } from '../errors.ts';
import { shortBytes } from '../units.ts';
import { ScriptFailed } from './errors.ts';
import type { HostClock } from './fence.ts';
import { scriptPathOf } from './script-file.ts';

const longestReply = 32 * 1024 * 1024;

const messageSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    kind: v.picklist(['piece', 'reply', 'error']),
    value: v.unknown(),
    clock: v.optional(v.object({ bootId: v.string(), uptimeMs: v.number() })),
  }),
);

export type Message = v.InferOutput<typeof messageSchema> & {
  /** Where its PowerShell now waits for another script. */
  next?: string;
};

export type Reply = Pick<Message, 'value' | 'next'>;

export interface Listeners {
  /** Gets what the script sends before its reply. The host waits while this does. */
  onPiece?: (piece: unknown) => void | Promise<void>;
  onClock?: (clock: HostClock) => void;
}

/** Reads up to one script's reply, and no further. Undefined if the output ends first. */
export async function nextReply(
  messages: AsyncIterator<Message, void>,
  title: string,
  { onPiece, onClock }: Listeners,
): Promise<Reply | undefined> {
  for (let next; !(next = await messages.next()).done;) {
    const { kind, value, clock } = next.value;
    if (clock) onClock?.({ ...clock, receivedAt: performance.now() });
    if (kind === 'reply') return next.value;
    if (kind === 'error') throw new ScriptFailed(`on ${title}: ${String(value)}`);
    await onPiece?.(value);
  }
  return undefined;
}

/** A script's messages, out of all that the host's shell prints. */
export async function* messagesIn(
  output: AsyncIterable<Buffer>,
  marker: string,
  address: string,
): AsyncGenerator<Message, void> {
  let partial = '';
  let noise = 0;
  for await (const chunk of output) {
    const lines = chunk.toString('latin1').split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith(marker)) yield parseMessage(line.slice(marker.length), address);
      else noise += line.length + 1;
    }
    if (partial.length + noise > longestReply) {
      throw new PluginError(`${address} sent a reply of over ${shortBytes(longestReply)}, which is the limit`, {
        hints: ['A PowerShell profile on the host may be printing without end.'],
      });
    }
  }
}

function parseMessage(line: string, address: string): Message {
  const [base64 = '', name = ''] = line.trim().split(' ');
  const message = v.safeParse(messageSchema, Buffer.from(base64, 'base64').toString());
  if (message.success) return { ...message.output, next: scriptPathOf(name) };
  throw new PluginError(`${address} sent a damaged reply`, { hints: ['Run the command again.'] });
}
