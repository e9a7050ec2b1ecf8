import { apiVersion } from '../api-version.ts';
import { isReady } from '../fleet/model/hosts.ts';
import { versionOf } from '../fleet/model/node-state.ts';
import type { Host } from '../fleet/model/objects.ts';
import { type Run, runsIn } from '../fleet/model/runs.ts';
import type { Snapshot } from '../fleet/model/snapshot.ts';
import type { FindingId } from './catalog.ts';
import { type ReportKind, skippedOnUnvisited, type Unchecked, uncheckedIn } from './coverage.ts';
import { withOneFix } from './fixes.ts';
import { type Outcome, runChecks } from './run.ts';

export type State = 'Ready' | 'NotReady' | 'NoNode' | 'Provisioning' | 'Failed' | 'Deleting';

export interface HostRow {
  name: string;
  node: string | null;
  machine: string | null;
  source: Host['source'];
  address: string | null;
  state: State;
  version: string | null;
  cordoned: boolean;
  createdAt: string | null;
  kubeletVersion: string | null;
  osImage: string | null;
  kernelVersion: string | null;
}

/** The document that `status`, `diagnose` and `preflight` print. */
export interface Report extends Outcome {
  apiVersion: typeof apiVersion;
  kind: ReportKind;
  operator: { namespace: string; version: string | null; ready: boolean } | null;
  hosts: HostRow[];
  /** The commands of this plugin that are at work, from any computer. */
  runs: Run[];
  /** `null` if everything was checked. */
  unchecked: Unchecked | null;
  /** Only with `--from`. */
  unusedFiles?: readonly { path: string; reason: string }[];
}

export function toReport(
  kind: Report['kind'],
  snapshot: Snapshot,
  hosts: readonly Host[],
  ids?: ReadonlySet<FindingId>,
): Report {
  const operator = snapshot.parts.operator?.value;
  // A saved log may tell of hosts whose objects were not saved.
  const isAllThatWasSaved =
    snapshot.saved && !snapshot.parts.reports?.value && hosts.length === snapshot.fleet.hosts.length;
  const names = isAllThatWasSaved ? undefined : new Set(hosts.map(({ name }) => name));
  const { findings, skipped } = runChecks(snapshot, { hosts: names, ids });
  const outcome = {
    findings: withOneFix(findings, kind === 'Status').map((finding) => ({
      ...finding,
      meanwhile: finding.meanwhile ?? null,
    })),
    skipped: [...skipped, ...skippedOnUnvisited(snapshot, hosts, ids)],
  };
  return {
    apiVersion,
    kind,
    operator: operator
      ? { namespace: operator.namespace, version: operator.version ?? null, ready: operator.ready }
      : null,
    hosts: hosts.map(toRow),
    runs: runsIn(snapshot.parts.leases?.value ?? []),
    ...outcome,
    unchecked: uncheckedIn(kind, outcome, snapshot, hosts, ids),
    ...(snapshot.saved && { unusedFiles: snapshot.saved.unusedFiles }),
  };
}

function stateOf({ machine, node }: Host): State {
  if (machine?.deletedAt) return 'Deleting';
  if (machine?.phase === 'Failed') return 'Failed';
  if (node) return isReady(node) ? 'Ready' : 'NotReady';
  return machine && (machine.phase ?? 'Provisioning') === 'Provisioning' ? 'Provisioning' : 'NoNode';
}

function toRow(host: Host): HostRow {
  const { name, node, machine, source, address } = host;
  const createdAt = (machine ?? node)?.createdAt;
  return {
    name,
    node: node?.name ?? null,
    machine: machine?.name ?? null,
    source,
    address: address ?? null,
    state: stateOf(host),
    version: versionOf(node) ?? null,
    cordoned: node?.unschedulable ?? false,
    createdAt: createdAt ? new Date(createdAt).toISOString() : null,
    kubeletVersion: node?.kubeletVersion ?? null,
    osImage: node?.osImage ?? null,
    kernelVersion: node?.kernelVersion ?? null,
  };
}
