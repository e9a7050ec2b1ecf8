import { UsageError } from '../errors.ts';

const mostServers = 10_000;

/** One server as a file lists it. */
export interface Listed {
  /** An Ansible host outside the Windows group. */
  passedOver?: boolean;
  address: string;
  username?: string;
  line?: number;
}

/** Never quotes the line: it may hold a password. */
export function badLine(line: number | undefined, cause: string, ...hints: string[]): UsageError {
  return new UsageError(line === undefined ? cause : `line ${line}: ${cause}`, { hints });
}

export function requireWithinLimit(count: number, line?: number): void {
  if (count > mostServers)
    throw badLine(line, `there are more than ${mostServers.toLocaleString('en')} hosts, which is the limit`);
}

/** In the form that is a key of `windows-instances`. Undefined for what is neither an IPv4 address nor a DNS name. */
export function toAddress(text: string): string | undefined {
  const address = text.trim().toLowerCase().replace(/\.$/, '');
  if (/^[\d.,]+$/.test(address))
    return /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/.test(address) ? address : undefined;
  return address.length <= 253 && address.split('.').every((label) => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(label))
    ? address
    : undefined;
}

/** `user`, `DOMAIN\user` or `user@domain`. */
export function isUsername(text: string): boolean {
  return (
    /^(?:[^\\/[\]:;|=,+*?<>"\p{Cc}]{1,64}\\)?[^\\/[\]:;|=,+*?<>"\p{Cc}]{1,104}$/u.test(text) && text === text.trim()
  );
}
