import type { DrainOptions } from '../fleet/drain-rules.ts';

export type Claim = 'hash' | 'username' | 'labels' | 'upgrading';

export const allClaims: readonly Claim[] = ['hash', 'username', 'labels', 'upgrading'];

/** Which of the differences between a host and the operator's wish a command sets out to remove. */
export interface Aim {
  /** All of them, or the payload's that fit these names. */
  files?: 'all' | 'payload' | readonly string[];
  services?: boolean;
  claims?: readonly Claim[];
  /** Restore `version` and `desired-version`. */
  version?: boolean;
  /** Change `version` to the operator's. */
  upgrade?: boolean;
  /** Give a host that has no Node one. */
  join?: boolean;
  clean?: boolean;
  /** None means all. */
  restart?: readonly string[];
  reboot?: 'always' | 'if-pending';
  csrs?: boolean;
  /** A host that cannot be reached is no error, unless something needs vouching for. */
  hostIsOptional?: boolean;
  drain?: DrainOptions;
}

/** All that the operator wants of a node. */
export const wholeNode: Aim = { upgrade: true, version: true, files: 'all', services: true, claims: allClaims };
