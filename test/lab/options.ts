import type { LabPlatform } from './cluster/platforms.ts';
import { newPrivateKey } from './operator/keys.ts';
import { type Release, type ReleaseName, releases } from './release/index.ts';
import type { ScenarioName } from './scenarios/index.ts';
import type { Timings } from './windows/index.ts';

export type Shell = 'cmd' | 'powershell';

export interface LabOptions {
  scenario: ScenarioName;
  /** A release's name, 10.17 by default, or a variant made by `withVersion`. */
  release?: ReleaseName | Release;
  /** The hosts' default SSH shell: cmd unless told. */
  shell?: Shell;
  /** VSphere unless told. */
  platform?: LabPlatform;
  /** A cluster-wide proxy with a CA of its own. */
  proxy?: boolean;
  /** Registry mirrors, with credentials and CAs. */
  mirrors?: boolean;
  /** The cluster's SSH key, in any format that the operator reads. The hosts authorize it. */
  privateKey?: string | Buffer;
  /** The operator's namespace. */
  namespace?: string;
  /** The operator logs JSON, or console lines as it does with `--debugLogging`. */
  logFormat?: 'json' | 'console';
  /** A binary of the real operator, to run in place of the stand-in. */
  operatorBinary?: string;
  /** Scripts run in warm workers, or each in a fresh process. `LAB_POWERSHELL=fresh` changes the default. */
  powershell?: 'warm' | 'fresh';
  /** The hosts' delays. */
  timings?: Partial<Timings>;
}

export interface Settings extends Required<LabOptions> {
  release: Release;
  privateKey: Buffer;
}

export function withDefaults(options: LabOptions): Settings {
  const { release = '10.17' } = options;
  return {
    scenario: options.scenario,
    release: typeof release === 'string' ? releases[release] : release,
    shell: options.shell ?? 'cmd',
    platform: options.platform ?? 'VSphere',
    proxy: options.proxy ?? false,
    mirrors: options.mirrors ?? false,
    privateKey: Buffer.from(options.privateKey ?? newPrivateKey()),
    namespace: options.namespace ?? 'openshift-windows-machine-config-operator',
    logFormat: options.logFormat ?? 'json',
    operatorBinary: options.operatorBinary ?? '',
    powershell: options.powershell ?? (process.env.LAB_POWERSHELL === 'fresh' ? 'fresh' : 'warm'),
    timings: options.timings ?? {},
  };
}
