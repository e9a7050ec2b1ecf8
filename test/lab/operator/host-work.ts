import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { tolerate } from '../api/client.ts';
import { cordon } from '../api/drain.ts';
import type { Node, Strings } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { WORKER_LABEL } from '../cluster/machines.ts';
import { CLOUD_TAINT } from '../programs/kubelet/settings.ts';
import { payloadFiles, type Release } from '../release/index.ts';
import type { WindowsHost } from '../windows/index.ts';
import { encryptUsername, keyHash } from './keys.ts';
import { BYOH, HOST_KEY, HOST_KEY_TYPE, KEY_HASH, USERNAME } from './names.ts';
import { mark, nodeAt, privateKey, type Run, until } from './run.ts';

/** A host that the operator has logged in to. */
export interface Instance {
  host: WindowsHost;
  user: string;
  byoh: boolean;
  /** What to rename it to. */
  hostname?: string;
  /** The operator's own, but for a scenario's node that an earlier operator left. */
  release: Release;
}

export function put(host: WindowsHost, path: string, content: string | Buffer): void {
  const file = host.path(path);
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(content))) return;
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, content);
  } catch (error) {
    const doubled = path.replace(/\\(?=[^\\]*$)/, '\\\\');
    throw new Error(
      `error transferring files to Windows VM: error initializing ${doubled} file on Windows VM: sftp: "Failure" (SSH_FX_FAILURE)`,
      { cause: error },
    );
  }
}

export function copyPayload({ cluster }: Run, { host, release }: Instance, folders: string[]): void {
  for (const folder of folders) mkdirSync(host.path(folder), { recursive: true });
  for (const { target, content } of payloadFiles(release, cluster.settings.platform)) put(host, target, content);
}

export function removeFolders(host: WindowsHost, folders: string[]): void {
  for (const folder of folders) rmSync(host.path(folder), { recursive: true, force: true });
}

export async function runOn({ signal }: Run, host: WindowsHost, program: string, args: string[]): Promise<void> {
  signal.throwIfAborted();
  const { code, stderr } = await host.run(program, args);
  signal.throwIfAborted();
  if (code !== 0) throw new Error(`error running ${program} ${args[0]}: ${stderr.trim().split('\n').at(-1)}`);
}

/** It never corrects the command line of a service that exists. */
export async function ensureRunning(
  host: WindowsHost,
  name: string,
  command: string,
  dependencies: string[] = [],
): Promise<void> {
  if (!host.services.get(name)) host.services.create(name, { command, dependencies, startType: 'Automatic' });
  if (host.services.get(name)?.state !== 'Running') await host.services.start(name);
}

export function runContainerd(host: WindowsHost): Promise<void> {
  const program = 'C:\\k\\containerd\\containerd.exe';
  if (host.traits.defenderRuns) host.traits.defenderExclusions.push(program);
  const flags = '--config C:\\k\\containerd\\containerd_conf.toml --log-file C:\\var\\log\\containerd\\containerd.log';
  return ensureRunning(host, 'containerd', `${program} ${flags} --log-level info --run-service`);
}

export async function liftAzureTaint(run: Run, { host, release }: Instance): Promise<void> {
  if (run.cluster.settings.platform !== 'Azure' || !release.features.liftsAzureTaint) return;
  const path = paths.nodes(nodeAt(run, host)?.metadata.name);
  await until(run, 'the cloud taint to go', async () => {
    const { metadata, spec } = await run.api.read<Node>(path);
    const taints = spec.taints?.filter(({ key }) => key !== CLOUD_TAINT);
    return run.api
      .patch(path, { metadata: { resourceVersion: metadata.resourceVersion }, spec: { taints } })
      .catch(tolerate(409));
  });
}

export async function prepareWindows({ host, hostname }: Instance): Promise<void> {
  const renames = hostname !== undefined && host.hostname !== hostname;
  if (renames) host.rename(hostname);
  host.installContainersFeature();
  if (renames || !host.containersFeature) await host.reboot();
}

/** Waits for the host's Node, cordons it and makes it the operator's. Gives its name. */
export async function claimNode(run: Run, { host, user, byoh, release }: Instance): Promise<string> {
  const { name } = (await until(run, `the Node of ${host.address}`, () => nodeAt(run, host))).metadata;
  await cordon(run.api, name, true);
  const key = await privateKey(run);
  const hostKey = host.hostKeys.find(({ type }) => type.startsWith('ecdsa'));
  const annotations: Strings = {
    ...(release.features.keyHash && { [KEY_HASH]: keyHash(key) }),
    ...((byoh || release.features.machineUsername) && { [USERNAME]: await encryptUsername(user, key) }),
    ...(release.features.pinnedHostKeys && hostKey && { [HOST_KEY]: hostKey.base64, [HOST_KEY_TYPE]: hostKey.type }),
  };
  await mark(run, name, { annotations, labels: byoh ? { [BYOH]: 'true', [WORKER_LABEL]: '' } : {} });
  return name;
}
