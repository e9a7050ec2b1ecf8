import { newestKnownRelease, type Release } from './contract.ts';

/** The releases of the operator that go with one minor version of OpenShift. */
export interface Series {
  /** As people say it: `9`, `10.18`. */
  name: string;
  openShift: string;
  /** The minor version of that OpenShift's Kubernetes. */
  kubernetes: number;
  first: Release;
  /** It stands for whichever is the newest, so it is for comparing and never for showing. */
  last: Release;
}

export function openShiftFor([major, minor]: Release): string {
  if (major < 10) return `4.${major + 5}`;
  return major === 10 ? `4.${minor}` : `${major - 6}.${minor}`;
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

const firstReleases: Release[] = [
  ...range(1, 9).map((major): Release => [major, 0, 0]),
  ...range(15, 22).map((minor): Release => [10, minor, 0]),
  ...range(0, newestKnownRelease[1]).map((minor): Release => [11, minor, 0]),
];

/** The oldest first. OpenShift 4.6 had Kubernetes 1.19, and each one since has had the next. */
export const knownSeries: readonly Series[] = firstReleases.map((first, index) => {
  const [major, minor] = first;
  return {
    name: major < 10 ? `${major}` : `${major}.${minor}`,
    openShift: openShiftFor(first),
    kubernetes: 19 + index,
    first,
    last: [major, major < 10 ? 999 : minor, 999],
  };
});

export function seriesFor([major, minor]: Release): Series | undefined {
  return knownSeries.find(({ openShift }) => openShift === `${major}.${minor}`);
}

export function seriesOfOperator(release: Release): Series | undefined {
  return knownSeries.find(({ openShift }) => openShift === openShiftFor(release));
}
