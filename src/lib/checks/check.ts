import type { HostFacts, Probe } from '../fleet/host-facts.ts';
import type { HostReport } from '../fleet/host-report.ts';
import type { Host, Machine, Node } from '../fleet/model.ts';
import type { Parts } from '../fleet/snapshot.ts';
import { shortDuration } from '../units.ts';
import type { FindingId, Severity } from './catalog.ts';

/** What a check saw. */
export interface Observation {
  host?: Host;
  summary: string;
  evidence?: readonly string[];
  /** A command where one exists, and otherwise one sentence. */
  fix?: string;
  /** In place of the catalog's. */
  severity?: Severity;
}

/** A check could not tell, for this host. */
export interface Doubt {
  host?: Host;
  unknown: string;
}

type Verdict = Observation | Doubt | undefined | false;

export type Given<K extends keyof Parts> = Pick<Parts, K> & { now: number; hosts: readonly Host[] };

/** Pure. It is skipped, by name, when a part that it needs could not be read. */
export interface Check {
  id: FindingId;
  needs: readonly (keyof Parts)[];
  find(given: Given<keyof Parts>): Verdict[];
}

export function check<K extends keyof Parts = never>(
  id: FindingId,
  needs: readonly K[],
  find: (given: Given<K>) => Verdict | Verdict[],
): Check {
  return { id, needs, find: (given) => [find(given)].flat() };
}

type PerHost<Subject, K extends keyof Parts> = (subject: Subject & Host, given: Given<K>) => Verdict;

export function hostCheck<K extends keyof Parts = never>(
  id: FindingId,
  needs: readonly K[],
  find: PerHost<object, K>,
): Check {
  return check(id, needs, (given) =>
    given.hosts.map((host) => {
      const verdict = find(host, given);
      return verdict && { ...verdict, host };
    }),
  );
}

/** For each host with a Node that is not on its way out. */
export function nodeCheck<K extends keyof Parts = never>(
  id: FindingId,
  needs: readonly K[],
  find: PerHost<{ node: Node }, K>,
): Check {
  return hostCheck(
    id,
    needs,
    (host, given) => host.node && !host.machine?.deletedAt && find({ ...host, node: host.node }, given),
  );
}

export function machineCheck<K extends keyof Parts = never>(
  id: FindingId,
  needs: readonly K[],
  find: PerHost<{ machine: Machine }, K>,
): Check {
  return hostCheck(
    id,
    [...needs, 'machines'],
    (host, given) => host.machine && !host.machine.deletedAt && find({ ...host, machine: host.machine }, given),
  );
}

export interface Probed {
  report: HostReport;
  facts: HostFacts;
  probe: Probe;
}

/** For each host that was reached. */
export function probeCheck<K extends keyof Parts = never>(
  id: FindingId,
  needs: readonly K[],
  find: PerHost<Probed, K>,
): Check {
  return hostCheck(id, [...needs, 'reports'], (host, given) => {
    const report = given.reports[host.name];
    return report?.facts?.probe
      ? find({ ...host, report, facts: report.facts, probe: report.facts.probe }, given)
      : undefined;
  });
}

/** For a probe that Windows would not answer. */
export function unanswered(what: string): Doubt {
  return { unknown: `the host would not give ${what}` };
}

export const minutes = 60_000;

export function ago(time: number | undefined, now: number): string {
  return time === undefined ? 'at an unknown time' : `${shortDuration(now - time)} ago`;
}

/** A state that is normal for a while is information until it has lasted too long. */
export function infoWhile(normal: boolean): Severity | undefined {
  return normal ? 'info' : undefined;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
