export type Release = readonly [major: number, minor: number, patch: number];

interface Releases {
  from: string;
  until?: string;
  except?: readonly string[];
}

/** The first release that has each feature; for some, the first that has it no longer, and those that a backport missed. */
const features = {
  keyHash: { from: '2' },
  exporter: { from: '2' },
  endpoints: { from: '2', until: '10.18' },
  byoh: { from: '3' },
  machineUsername: { from: '5' },
  flannel: { from: '1', until: '5' },
  /** Azure's node manager lacks the right to do it. */
  liftsAzureTaint: { from: '5', until: '10.19' },
  containerd: { from: '6' },
  /** Before this, a Machine whose Node has another version is deleted. */
  upgradesInPlace: { from: '6.0.1' },
  /** Before this, its drain fails at a pod that has no controller, or is a DaemonSet's. */
  drainsByForce: { from: '7.1' },
  /** Before this, its drain fails at a pod that has an emptyDir. */
  drainsEmptyDirs: { from: '7.2.1', except: ['8.0.0', '8.0.1', '8.1.0'] },
  wicd: { from: '7' },
  /** Before these, the operator does it itself. */
  wicdRunsContainerd: { from: '7.1' },
  wicdWritesVersion: { from: '7.1' },
  /** Before this, WICD's `cleanup` fails for a Node with no `desired-version`, and in 7.0 it deletes the Node. */
  wicdCleansUp: { from: '7.2', except: ['8.0.0'] },
  /** Before this, WICD takes the API server, its CA and a token as three flags. */
  wicdKubeconfig: { from: '7.2', except: ['8.0.0'] },
  /** Before this, WICD's token is always the one that OpenShift made. */
  makesWicdToken: { from: '9.0.1' },
  /** Before this, the operator looks for a token among all those of WICD's account, and fails if there are two. */
  namedWicdToken: { from: '9.0.3', except: ['10.15.0', '10.15.1', '10.15.2'] },
  ignoreLabel: { from: '7' },
  csiProxy: { from: '7.2', except: ['8.0.0', '8.0.1'] },
  azureManagerEverywhere: { from: '5', until: '8' },
  kubeletCaInIgnition: { from: '7', until: '8.1' },
  logRunner: { from: '8' },
  proxy: { from: '9' },
  /** Before this, it puts semicolons in place of the commas of NO_PROXY. */
  noProxyCommas: { from: '9.0.1' },
  /** Before this, a failed reverse lookup of an entry's address keeps a certificate request from being approved. */
  csrWithoutPtr: { from: '9.0.3', except: ['10.15.0', '10.15.1', '10.15.2'] },
  /** It keeps a copy of `windows-user-data` for Cluster API. */
  clusterApiUserData: { from: '10.22' },
  ecrProvider: { from: '9.0.2', except: ['10.15.0', '10.15.1'] },
  mirrors: { from: '10.16' },
  /** Before this, `hosts.toml` leaves it to containerd to add `/v2` to a mirror's address. */
  mirrorApiPaths: { from: '10.16.2', except: ['10.17.0', '10.18.0'] },
  /** Before this, `ca-bundle.crt` is in `C:\Temp`, and exists only where there is a proxy. */
  registryCas: { from: '10.16' },
  exporterTls: { from: '10.17' },
  bootstrapCa: { from: '10.18.2', except: ['10.19.0', '10.19.1', '10.20.0'] },
  wicdCertificates: { from: '10.21' },
  pinnedHostKeys: { from: '10.20.2', except: ['10.21.0', '10.21.1', '10.22.0'] },
  wicdLogLimit: { from: '11' },
} satisfies Record<string, Releases>;

export const newestKnownRelease: Release = [11, 0, 0];

export type Feature = keyof typeof features;

/** What one release of the operator does. A newer release is treated as the newest known. */
export type Contract = Readonly<Record<Feature, boolean>> & { release: Release; newerThanKnown: boolean };

/** Reads `10.17.1-4f3a9c2`, `4.0.0+7991f6f0`, `v10.17.1` or `10.17`. */
export function parseRelease(version: string): Release | undefined {
  const match = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:$|[-+])/.exec(version);
  return match ? [Number(match[1]), Number(match[2] ?? 0), Number(match[3] ?? 0)] : undefined;
}

export function compareReleases(a: Release, b: Release): number {
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}

export function isAtLeast(release: Release, version: string): boolean {
  return compareReleases(release, parseRelease(version) ?? newestKnownRelease) >= 0;
}

export function isAmong(release: Release, { from, until, except = [] }: Releases): boolean {
  if (except.includes(release.join('.'))) return false;
  return isAtLeast(release, from) && (until === undefined || !isAtLeast(release, until));
}

export function contractFor(release: Release = newestKnownRelease): Contract {
  const has = Object.entries(features).map(([feature, releases]) => [feature, isAmong(release, releases)]);
  const newerThanKnown = compareReleases([release[0], release[1], 0], newestKnownRelease) > 0;
  return { ...(Object.fromEntries(has) as Record<Feature, boolean>), release, newerThanKnown };
}

/** For an operator whose release is unknown. It claims no feature, which does not show that the operator lacks one. */
export const noContract: Contract = contractFor([0, 0, 0]);
