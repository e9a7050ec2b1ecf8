import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { condaPackages } from './release/index.ts';
import { waitFor } from './wait.ts';
import { findNssWrapper } from './windows/tools.ts';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

const labFolder = join(projectRoot, '.lab');
const prefix = join(labFolder, 'tools');
const lock = join(labFolder, 'tools.lock');
const unfinished = join(labFolder, 'tools.unfinished');

const PACKAGE_OF: Record<string, string> = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server=1.34',
  kubectl: 'kubernetes-client=1.34',
  oc: 'openshift-cli',
  pwsh: 'powershell',
  sshd: 'openssh',
  'ssh-keygen': 'openssh',
  openssl: 'openssl',
  // The judges of the inventory reader and of the username annotation, and the terminal that prompts are tested in.
  'ansible-inventory': 'ansible-core',
  gpg: 'gnupg',
  tmux: 'tmux',
};

function findProgram(name: string, path = process.env.PATH ?? ''): string | undefined {
  return path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find((file) => fs.existsSync(file));
}

function missingFrom(path: string | undefined): string[] {
  const missing = Object.keys(PACKAGE_OF).filter((program) => !findProgram(program, path));
  try {
    findNssWrapper(join(prefix, 'bin'));
    return missing;
  } catch {
    return [...missing, 'nss_wrapper'];
  }
}

/** Returns one folder that holds all of the lab's programs, installing them if they are nowhere yet. */
export async function ensureTools(): Promise<string> {
  const bin = join(prefix, 'bin');
  const installed = (): boolean => missingFrom(bin).length === 0 && !fs.existsSync(unfinished);
  if (installed()) return bin;
  if (missingFrom(process.env.PATH).length === 0) return linkFromPath();

  fs.mkdirSync(labFolder, { recursive: true });
  await waitFor(`another installation to finish (its lock is ${lock})`, takeLock, { timeoutMs: 20 * 60_000 });
  try {
    if (!installed()) await install();
  } finally {
    fs.rmSync(lock, { force: true });
  }
  return bin;
}

function linkFromPath(): string {
  const bin = join(labFolder, 'on-path');
  fs.mkdirSync(bin, { recursive: true });
  for (const program of Object.keys(PACKAGE_OF)) {
    const staged = join(bin, `.${program}.${process.pid}`);
    fs.symlinkSync(fs.realpathSync(findProgram(program) ?? program), staged);
    fs.renameSync(staged, join(bin, program));
  }
  return bin;
}

/** The lock is a symbolic link to its holder's process id, so that taking it and signing it are one step. */
function takeLock(): boolean {
  try {
    fs.symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  try {
    process.kill(Number(fs.readlinkSync(lock)), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') fs.rmSync(lock, { force: true });
  }
  return false;
}

async function install(): Promise<void> {
  const installer = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name)).find(Boolean);
  if (!installer) {
    throw new Error(
      `the lab needs ${missingFrom(process.env.PATH).join(', ')}, and found no micromamba, mamba or conda to install them with\n` +
        '  Install micromamba (https://mamba.readthedocs.io), or put those programs on PATH.',
    );
  }
  const packages = [...new Set([...Object.values(PACKAGE_OF), ...condaPackages])];
  process.stderr.write(`lab: installing ${packages.join(', ')} from conda-forge into ${prefix}\n`);
  if (fs.existsSync(unfinished)) fs.rmSync(prefix, { recursive: true, force: true });
  const verb = fs.existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  if (verb === 'create') fs.writeFileSync(unfinished, '');
  const args = [verb, '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const child = spawn(installer, [...args, ...packages], { stdio: ['ignore', process.stderr, process.stderr] });
  const [code] = (await once(child, 'exit')) as [number | null];
  if (code !== 0) throw new Error(`${installer} could not install the lab's programs; its output is above`);
  fs.rmSync(unfinished, { force: true });
}
