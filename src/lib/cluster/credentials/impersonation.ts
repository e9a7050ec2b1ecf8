import type { OutgoingHttpHeaders } from 'node:http';
import { UsageError } from '../../errors.ts';
import type { UserEntry } from '../kubeconfig/file.ts';

export function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  const headers = Object.entries({
    'impersonate-user': user.as ? [user.as] : [],
    'impersonate-uid': user['as-uid'] ? [user['as-uid']] : [],
    'impersonate-group': user['as-groups'],
    ...Object.fromEntries(
      Object.entries(user['as-user-extra']).map(([key, values]) => [
        `impersonate-extra-${encodeURIComponent(key)}`,
        values,
      ]),
    ),
  }).filter(([, values]) => values.length > 0);
  if (headers.length > 0 && !user.as)
    throw new UsageError('to impersonate a group or a UID, name a user too: --as USER');
  return Object.fromEntries(headers.map(([name, values]) => [name, values.map(headerValue)]));
}

/** Node sends a header's characters as bytes, and the server reads them as UTF-8. */
function headerValue(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new UsageError('a name to impersonate has a control character in it');
  return Buffer.from(text).toString('latin1');
}
