import { redact } from './redact.ts';

/** The last is an Event's message in events.k8s.io. */
const messageField = /message$|^note$/i;

function hideIn(value: unknown, key = ''): unknown {
  if (typeof value === 'string') return messageField.test(key) ? redact(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  // Nearly nothing has a secret, so only what changes is copied.
  let copy: object | undefined;
  for (const [name, field] of Object.entries(value)) {
    const hidden = hideIn(field, name);
    if (hidden === field) continue;
    copy ??= Array.isArray(value) ? value.slice() : { ...value };
    Object.assign(copy, { [name]: hidden });
  }
  return copy ?? value;
}

/** An Event, or an object with a status, with no secret in its messages. Findings quote those. */
export function withRedactedMessages(raw: unknown): unknown {
  if (typeof raw !== 'object' || raw === null) return raw;
  const { message, note, status } = raw as Record<string, unknown>;
  return { ...raw, ...(hideIn({ message, note, status }) as object) };
}
