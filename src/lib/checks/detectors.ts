import type { Host, Machine, Node } from '../fleet/model/objects.ts';
import type { Parts, Snapshot } from '../fleet/model/snapshot.ts';
import { catalog, type FindingId, findingIds } from './catalog.ts';
import type { Given, Verdict } from './check.ts';
import { operatorLogReaders } from './messages/operator-log.ts';
import { podReaders } from './messages/pods.ts';
import type { MessageReader } from './messages/reader.ts';
import { serviceLogReaders } from './messages/service-logs.ts';

type Inputs = Given<keyof Parts>;

/** One of a check's functions, with all the parts of the snapshot that it needs. */
interface Detector {
  id: FindingId;
  needs: readonly (keyof Parts)[];
  find(given: Inputs): Verdict[];
}

/** Each reads a snapshot once, however many ids it raises. */
const readers = [...operatorLogReaders, ...serviceLogReaders, ...podReaders].map((reader) => ({
  ...reader,
  results: new WeakMap<Inputs, ReturnType<MessageReader['read']>>(),
}));

function fromMessages(id: FindingId, { needs, read, results }: (typeof readers)[number]): Detector {
  const find = (given: Inputs): Verdict[] => {
    const all = results.get(given) ?? read(given);
    results.set(given, all);
    return all.map(([raised, verdict]) => raised === id && verdict);
  };
  return { id, needs, find };
}

function hasMachine(host: Host): host is Host & { machine: Machine } {
  return host.machine !== undefined && !host.machine.deletedAt;
}

function hasNode(host: Host): host is Host & { node: Node } {
  return host.node !== undefined && !host.machine?.deletedAt;
}

function detectorsOf(id: FindingId): Detector[] {
  const { needs = [], inCluster, eachHost, eachMachine, eachNode, eachProbe } = catalog[id];
  const perHost = (find: (host: Host, given: Inputs) => Verdict, ...implied: (keyof Parts)[]): Detector => ({
    id,
    needs: [...needs, ...implied],
    find: (given) =>
      given.hosts.map((host) => {
        const verdict = find(host, given);
        return verdict && { ...verdict, host };
      }),
  });
  const all: (Detector | undefined)[] = [
    inCluster && { id, needs, find: (given) => [inCluster(given)].flat() },
    eachHost && perHost(eachHost),
    eachMachine && perHost((host, given) => hasMachine(host) && eachMachine(host, given), 'machines'),
    eachNode && perHost((host, given) => hasNode(host) && eachNode(host, given)),
    eachProbe &&
      perHost((host, given) => {
        const report = given.reports[host.name];
        return report?.facts?.probe
          ? eachProbe({ ...host, report, facts: report.facts, probe: report.facts.probe }, given)
          : undefined;
      }, 'reports'),
    ...readers.filter(({ ids }) => ids.includes(id)).map((reader) => fromMessages(id, reader)),
  ];
  return all.filter((detector) => detector !== undefined);
}

export const detectors: readonly Detector[] = findingIds.flatMap(detectorsOf);

/** The checks of an upgrade are not missed, and so not skipped, where none was asked about. */
export function detectorsFor({ parts }: Snapshot): Detector[] {
  return detectors.filter(({ needs }) => parts.upgrade !== undefined || !needs.includes('upgrade'));
}

/** The parts that `status` does not read, and what each is called. */
const beyondStatus = [
  ['upgrade', 'upgrade'],
  ['reports', 'host'],
  ['serviceLogs', 'host'],
  ['log', 'log'],
  ['previousLog', 'log'],
  ['pods', 'pods'],
  ['podEvents', 'pods'],
  ['hostEvents', 'events'],
  ['machineSets', 'machines'],
  ['clusterApiMachines', 'machines'],
  ['proxy', 'proxy'],
  ['mirrorRules', 'mirrors'],
] as const;

export function seenIn(id: FindingId): string[] {
  const sources = detectors
    .filter((detector) => detector.id === id)
    .map(({ needs }) => beyondStatus.find(([part]) => needs.includes(part))?.[1] ?? 'api');
  return [...new Set(sources)].sort();
}
