// Gets a checkout ready. Plain JavaScript with no imports from node_modules, which may not exist yet.
import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');

/** Set-up keeps off stdout, which belongs to the command that follows it. */
const toStderr = { cwd: root, stdio: ['ignore', 2, 2] };
const passedSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Runs Node with `args`, passes signals on to it, and gives its exit status as a shell would. */
export function runNode(args, options) {
  const child = spawn(process.execPath, args, { stdio: 'inherit', ...options });
  const pass = (signal) => child.kill(signal);
  for (const signal of passedSignals) process.on(signal, pass);
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('exit', (code, signal) => {
      for (const passed of passedSignals) process.off(passed, pass);
      resolve(code ?? 128 + constants.signals[signal]);
    });
  });
}

export async function setUpWith(args, options) {
  const status = await runNode(args, { ...toStderr, ...options });
  if (status !== 0) process.exit(status);
}

export async function installIfNeeded() {
  if (isInstalled()) return;
  if (!process.env.npm_execpath) throw new Error('The dependencies are not installed. Run: npm ci');
  // In a global install from git, npm's settings for the outer install reach this one through the environment.
  const here = ['--global=false', '--location=project', `--prefix=${root}`, '--dry-run=false'];
  // No dependency needs its install script, and ours would start this again.
  const quietly = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  console.error('Installing the dependencies...');
  await setUpWith([process.env.npm_execpath, 'ci', '--include=dev', ...here, ...quietly]);
}

export async function buildIfNeeded() {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => join('src', path));
  const inputs = [...sources, 'package.json', 'package-lock.json', 'scripts/build.js', 'scripts/bundle.js'];
  const built = modified('dist/main.cjs');
  if (inputs.some((path) => modified(path) > built)) await setUpWith(['scripts/build.js']);
}

function isInstalled() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(join(root, record))) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockFile) {
  return JSON.parse(readFileSync(join(root, lockFile), 'utf8')).packages;
}

function modified(path) {
  return statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
