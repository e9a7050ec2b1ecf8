import { readFileSync, statSync } from 'node:fs';
import type { Untyped } from '../api/objects.ts';

export const ADMIN_GROUP = 'system:cluster-admins';
export const USERS_NAMESPACE = 'lab-users';

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];
const userGroups = [ADMIN_GROUP, `system:serviceaccounts:${USERS_NAMESPACE}`];

/** Only users are logged: the stand-ins' heartbeats would bury them. */
export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted'],
  rules: [{ level: 'Request', userGroups, verbs: WRITE_VERBS }, { level: 'Metadata', userGroups }, { level: 'None' }],
};

export interface AuditedRequest {
  verb: string;
  uri: string;
  user: string;
  resource?: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  /** The HTTP status, once the request has ended. */
  code?: number;
  body?: Untyped;
}

interface AuditEvent {
  auditID: string;
  stage: string;
  verb: string;
  requestURI: string;
  user: { username: string };
  objectRef?: { resource?: string; subresource?: string; namespace?: string; name?: string };
  responseStatus?: { code?: number };
  requestObject?: unknown;
}

/** The API server's own record of what users asked of it. */
export class Audit {
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  mark(): number {
    return statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** A request is logged before it is served, so none that has been answered can be missing. */
  requestsSince(mark: number): AuditedRequest[] {
    if (this.mark() === 0) return [];
    const lines = readFileSync(this.#file).subarray(mark).toString().split('\n').slice(0, -1);
    const latest = new Map<string, AuditEvent>();
    for (const line of lines.filter((it) => it.startsWith('{"kind":"Event"'))) {
      const event = JSON.parse(line) as AuditEvent;
      if (event.stage === 'RequestReceived' || latest.has(event.auditID)) latest.set(event.auditID, event);
    }
    return [...latest.values()].map(summarize);
  }

  /** Attempts count, refused or not. Reviews, exec and server-side dry runs store nothing, and do not. */
  writesSince(mark: number): AuditedRequest[] {
    return this.requestsSince(mark).filter(
      ({ verb, uri, resource, subresource }) =>
        WRITE_VERBS.includes(verb) &&
        !resource?.endsWith('reviews') &&
        subresource !== 'exec' &&
        !/[?&]dryRun=/.test(uri),
    );
  }
}

function summarize({ verb, requestURI, user, objectRef, responseStatus, requestObject }: AuditEvent): AuditedRequest {
  const { resource, subresource, namespace, name } = objectRef ?? {};
  const outcome = { code: responseStatus?.code, body: requestObject };
  return { verb, uri: requestURI, user: user.username, resource, subresource, namespace, name, ...outcome };
}
