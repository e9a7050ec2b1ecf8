import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { type Kubeconfig, parseKubeconfig } from './file.ts';
import { readLocalFile } from './local-file.ts';

export interface MergedKubeconfig extends Kubeconfig {
  /** Every file that was looked for, and those of them that exist. */
  sought: string[];
  found: string[];
}

/** `--kubeconfig`, else the files of KUBECONFIG, else ~/.kube/config. The first file to define a thing wins. */
export function loadKubeconfig(explicit: string | undefined, env: NodeJS.ProcessEnv): MergedKubeconfig {
  const sought = [...new Set((explicit ? [explicit] : defaultPaths(env)).map((path) => resolve(path)))];
  const found = explicit ? sought : sought.filter((path) => existsSync(path));
  const files = found.map((path) => parseKubeconfig(readLocalFile(path, 'kubeconfig'), path));
  const lastFirst = files.toReversed();
  return {
    sought,
    found,
    currentContext: files.find((file) => file.currentContext !== undefined)?.currentContext,
    clusters: new Map(lastFirst.flatMap((file) => [...file.clusters])),
    users: new Map(lastFirst.flatMap((file) => [...file.users])),
    contexts: new Map(lastFirst.flatMap((file) => [...file.contexts])),
  };
}

function defaultPaths(env: NodeJS.ProcessEnv): string[] {
  if (env.KUBECONFIG) return env.KUBECONFIG.split(delimiter).filter(Boolean);
  const { HOME, HOMEDRIVE, HOMEPATH, USERPROFILE } = env;
  const homes =
    process.platform === 'win32' ? [HOME, HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH, USERPROFILE] : [HOME];
  const candidates = homes.flatMap((home) => (home ? [join(home, '.kube', 'config')] : []));
  return [candidates.find((path) => existsSync(path)) ?? candidates.at(-1) ?? join(homedir(), '.kube', 'config')];
}
