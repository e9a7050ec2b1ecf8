import { UsageError } from '../../errors.ts';
import { compareReleases, type Contract, contractFor, parseRelease, type Release } from './contract.ts';
import { knownSeries, type Series, seriesFor, seriesOfOperator } from './series.ts';

export interface Upgrade {
  /** Absent when the cluster's version cannot be told, or is newer than any that this plugin knows. */
  target?: Series;
  /** Each series that the operator has to go through, ending with the target. Empty within one series. */
  steps: readonly Series[];
  /** Whether the cluster moves to another minor version. */
  isMinor: boolean;
  /**
   * The nodes are drained by the operator that comes next, not by the one that runs now. A catalog may offer any
   * release of its series, so these are the oldest that it can be, and the newest.
   */
  next: { name: string; oldest: Contract; newest: Contract };
}

/** What `--to` says. */
export interface Destination {
  typed: string;
  series: Series;
  /** Only if it has a patch number. */
  version?: Release;
}

const spelling = /^(?:(?:stable|fast|eus|candidate)-|v)?(\d+)\.(\d+)(?:\.[xz]|\.(\d+)(?:[-+][\w.-]+)?)?$/i;

/** Needs no cluster, so that a typo is told before anything is asked of one. */
export function parseDestination(text: string): Destination {
  const typed = text.trim();
  const [, major, minor, patch] = spelling.exec(typed) ?? [];
  if (major === undefined)
    throw new UsageError(`--to takes a version of OpenShift, such as 4.18 or 4.18.3, not "${text}"`, {
      hints: ['Leave it out to check for the next one. To see what the cluster is offered: oc adm upgrade'],
    });
  const version: Release = [Number(major), Number(minor), Number(patch ?? 0)];
  const series = seriesFor(version);
  if (series) return { typed, series, version: patch === undefined ? undefined : version };
  // Operators 4 and 5 have numbers like OpenShift's, and are too old to be what was meant.
  const meant = version[0] > 5 ? seriesOfOperator(version) : undefined;
  if (meant)
    throw new UsageError(`--to takes a version of OpenShift, and ${typed} is one of the operator`, {
      hints: [`Operator ${meant.name} goes with OpenShift ${meant.openShift}: use --to ${meant.openShift}`],
    });
  const names = knownSeries.map(({ openShift }) => openShift);
  const [fours, later] = [
    names.filter((name) => name.startsWith('4.')),
    names.filter((name) => !name.startsWith('4.')),
  ];
  throw new UsageError(`this plugin does not know OpenShift ${typed}, which --to names`, {
    hints: [
      `It knows ${fours[0]} to ${fours.at(-1)}, and ${later.join(', ')}. Check the number, or upgrade the plugin if that release is newer.`,
    ],
  });
}

/** Either may be unknown. */
export interface Installed {
  openShift?: string;
  operator?: Release;
}

export function planUpgrade(destination: Destination | undefined, installed: Installed): Upgrade {
  if (destination) refuseDowngrade(destination, installed);
  const version = parseRelease(installed.openShift ?? '');
  const own = installed.operator && seriesOfOperator(installed.operator);
  const cluster = version ? seriesFor(version) : own;
  const target = destination?.series ?? (cluster && usualTarget(cluster, own));
  const from = own ?? cluster;
  const steps =
    from && target
      ? knownSeries.filter(({ kubernetes }) => kubernetes > from.kubernetes && kubernetes <= target.kubernetes)
      : [];
  const next = steps[0] ?? target ?? own;
  const oldest = steps[0]?.first ?? installed.operator ?? next?.first;
  return {
    target,
    steps,
    isMinor: target !== cluster,
    next: { name: next?.name ?? oldest?.join('.') ?? '', oldest: contractFor(oldest), newest: contractFor(next?.last) },
  };
}

/** An operator that is behind the cluster has that upgrade to make first. */
function usualTarget(cluster: Series, own: Series | undefined): Series {
  if (own && own.kubernetes < cluster.kubernetes) return cluster;
  return knownSeries.find(({ kubernetes }) => kubernetes > cluster.kubernetes) ?? cluster;
}

function refuseDowngrade({ typed, series, version }: Destination, { openShift, operator }: Installed): void {
  const running = parseRelease(openShift ?? '');
  const [major = 0, minor = 0] = series.openShift.split('.').map(Number);
  if (running && compareReleases(version ?? [major, minor, Infinity], running) < 0)
    throw new UsageError(`--to ${typed} is older than the cluster, which is at ${openShift}`, {
      hints: [
        `OpenShift cannot be downgraded. Use --to ${running[0]}.${running[1]} for a patch or a new operator, or leave it out for the next minor version.`,
      ],
    });
  if (operator && compareReleases(series.last, operator) < 0)
    throw new UsageError(`--to ${typed} is older than what operator ${operator.join('.')} is for`, {
      hints: ['The operator cannot be downgraded. Name a later version, or leave --to out.'],
    });
}
