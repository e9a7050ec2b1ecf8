import * as v from 'valibot';
import { hostFactsSchema } from './host-facts.ts';

const names = v.array(v.string());

/** What a look at a host found, with no secret in it: a bundle stores it as it is. */
export const hostReportSchema = v.object({
  failure: v.optional(
    v.object({
      kind: v.picklist([
        'unreachable',
        'auth-failed',
        'host-key-changed',
        'not-admin',
        'powershell-restricted',
        'other',
      ]),
      message: v.string(),
      hints: names,
    }),
  ),
  facts: v.optional(hostFactsSchema),
  /** The hash of the key that logged in, or `agent` if that key was refused and one of the SSH agent's was not. */
  loggedInWith: v.optional(v.string()),
  /** The host's clock minus the API server's. */
  clockSkewMs: v.optional(v.number()),
  /** The paths that are missing or different. Absent when `filesUnknown` says why they could not be compared. */
  driftedFiles: v.optional(names),
  filesUnknown: v.optional(v.string()),
  services: v.optional(v.object({ missing: names, stopped: names, misdefined: names, obsolete: names })),
  /** The proxy variables that are not the operator's. They are compared before their passwords are hidden. */
  driftedVariables: v.optional(names),
  /** The room that the payload would take. */
  neededBytes: v.optional(v.number()),
});

export type HostReport = v.InferOutput<typeof hostReportSchema>;
