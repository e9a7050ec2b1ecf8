import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import * as v from 'valibot';
import { type HostLease, leaseLabel, type LeaseRecord, parseRecord, recordAnnotation } from '../fleet/host-lease.ts';
import { parseMetadata } from '../fleet/parse/metadata.ts';
import type { Api } from './api.ts';
import { paths } from './paths.ts';

const specSchema = v.object({
  spec: v.object({
    holderIdentity: v.optional(v.string(), 'an unknown holder'),
    acquireTime: v.optional(v.string(), ''),
    renewTime: v.optional(v.string(), ''),
    leaseDurationSeconds: v.optional(v.number(), 0),
  }),
});

export async function listHostLeases(api: Api, namespace: string): Promise<HostLease[]> {
  const items = await api.list(paths.leases(namespace), { labelSelector: leaseLabel });
  return items.map((item) => parseHostLease(item, api.now()));
}

export function parseHostLease(raw: unknown, now: number): HostLease {
  const metadata = parseMetadata(raw);
  const { spec } = v.parse(specSchema, raw);
  const record = parseRecord(metadata.annotations[recordAnnotation]);
  const expiresAt = (Date.parse(spec.renewTime) || 0) + spec.leaseDurationSeconds * 1000;
  return {
    ...metadata,
    holder: spec.holderIdentity,
    acquiredAt: Date.parse(spec.acquireTime) || metadata.createdAt,
    expiresAt,
    record,
    abandoned: expiresAt <= now || (record !== undefined && hasDiedHere(record.process)),
  };
}

/** Two processes share a `computer` only if they see the same process ids, which containers on one host do not. */
export function thisProcess(): LeaseRecord['process'] {
  const identity = createHash('sha256').update(hostname());
  try {
    identity.update(readFileSync('/proc/sys/kernel/random/boot_id')).update(readlinkSync('/proc/self/ns/pid'));
  } catch {
    // Only Linux has these, and only Linux has process namespaces.
  }
  return { computer: identity.digest('hex').slice(0, 16), pid: process.pid };
}

function hasDiedHere({ computer, pid }: LeaseRecord['process']): boolean {
  if (computer !== thisProcess().computer || !Number.isInteger(pid) || pid <= 0) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
