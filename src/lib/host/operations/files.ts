import * as v from 'valibot';
import type { DesiredFile } from '../../fleet/desired/desired-files.ts';
import { hashOf } from '../../fleet/drift/files.ts';
import { ConnectionLost } from '../errors.ts';
import { changing, type Remote, runScript } from './script.ts';

/** These stay for Administrators and SYSTEM only. The rest get their folder's ACL, as the operator's copies do. */
const secretFile = /(kubeconfig|\.key|\\hosts\.toml)$/i;

export interface Installation {
  files: readonly DesiredFile[];
  leftovers?: readonly string[];
  folders?: readonly string[];
  /** No way back is kept: the old files and the staging folder are removed at once. */
  final: boolean;
  /** The staged files stay, for a later installation. */
  copies?: boolean;
}

/**
 * Makes the work folder private. Gives the hashes whose staged copy was damaged or absent, and what the one that is a
 * kubelet says its version is.
 */
export function unpackStaged(
  remote: Remote,
  hashes: readonly string[],
  kubelet?: string,
): Promise<{ damaged: string[]; kubeletVersion: string | null }> {
  const reply = v.object({ damaged: v.array(v.string()), kubeletVersion: v.nullable(v.string()) });
  return runScript(remote, { ...changing, name: 'unpack', reply }, { hashes, kubelet });
}

export function installRequest(installation: Installation): object {
  const { leftovers = [], folders = [], final } = installation;
  const hashes = installation.files.map(hashOf);
  const files = installation.files.map((file) => {
    const sha256 = hashOf(file);
    // Staged files are named by hash, so two targets with the same content, such as two CAs, share one.
    return {
      target: file.target,
      sha256,
      secret: secretFile.test(file.target),
      shared: installation.copies || hashes.indexOf(sha256) !== hashes.lastIndexOf(sha256),
    };
  });
  return { files, leftovers, folders, final };
}

export async function installStaged(remote: Remote, installation: Installation): Promise<void> {
  await runScript(remote, { ...changing, name: 'install' }, installRequest(installation));
}

/** Gives the paths that were put back. */
export async function restorePrevious(remote: Remote): Promise<string[]> {
  const reply = v.object({ restored: v.array(v.string()) });
  return (await runScript(remote, { ...changing, name: 'restore', restores: true, reply }, {})).restored;
}

export async function discardWorkFolder(remote: Remote): Promise<void> {
  await runScript(remote, { ...changing, name: 'discard' }, {});
}

export async function replaceFiles(remote: Remote, moves: readonly { from: string; to: string }[]): Promise<void> {
  await runScript(remote, { ...changing, name: 'replace-files' }, { moves });
}

export interface Wipe {
  /** Emptied, but for the work folder. */
  folders: readonly string[];
  networks: readonly string[];
  /** How long HNS may go on refusing. */
  networkSeconds?: number;
  files?: readonly string[];
  /** The staging folder goes too. */
  final?: boolean;
}

export async function wipe(remote: Remote, request: Wipe): Promise<void> {
  // Each try at a network may drop the connection, whether it works or not.
  for (let rounds = request.networks.length * 2; ; rounds--) {
    try {
      await runScript(remote, { ...changing, name: 'wipe' }, { networkSeconds: 300, ...request });
      return;
    } catch (error) {
      if (!(error instanceof ConnectionLost) || rounds === 0) throw error;
    }
  }
}
