// Tries the plugin on the cluster that KUBECONFIG names, and changes nothing. On a node that the operator has
// configured, whatever the plugin would change is a difference between the two. Arguments are passed on as host flags.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildIfNeeded, installIfNeeded, root } from './project.js';

await installIfNeeded();
await buildIfNeeded();

const hostFlags = process.argv.slice(2);
const differences = [];
let failures = 0;

function run(args, { onHost = true, json = true } = {}) {
  const command = [
    join(root, 'bin/oc-windows.js'),
    ...args,
    ...(onHost ? hostFlags : []),
    ...(json ? ['-o', 'json'] : []),
  ];
  const { stdout, stderr, status } = spawnSync(process.execPath, command, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const document = json && stdout ? JSON.parse(stdout) : undefined;
  const failed = !json ? status !== 0 : !document || document.hosts?.some(({ error }) => error);
  console.log(`${failed ? 'FAILED' : 'ok    '} oc windows ${args.join(' ')}`);
  if (failed) console.log(stderr.trimEnd().replace(/^/gm, '         '));
  failures += Number(Boolean(failed));
  return document;
}

const status = run(['status'], { onHost: false }) ?? process.exit(3);
const ailing = new Set(status.findings.filter(({ severity }) => severity !== 'info').map(({ host }) => host));
const host = status.hosts.find(
  ({ name, state, version }) => state === 'Ready' && version === status.operator?.version && !ailing.has(name),
);
if (!host) {
  console.error('error: there is no healthy Windows node to compare with\n  See what is wrong: oc windows status');
  process.exit(1);
}
const { name } = host;
const evictAll = ['--force', '--delete-emptydir-data', '--ignore-daemonsets'];

run(['version'], { onHost: false });
run(['payload', 'list'], { onHost: false });
run(['preflight', name]);
run(['logs', name, 'kubelet', '--tail', '5'], { json: false });
const scratch = mkdtempSync(join(tmpdir(), 'first-run-'));
run(['gather', name, '--to', join(scratch, 'bundle.tar.gz')], { json: false });
rmSync(scratch, { recursive: true });
const diagnosis = run(['diagnose', name]);
for (const { id, summary } of diagnosis?.findings.filter(({ severity }) => severity !== 'info') ?? [])
  differences.push(`finding ${id}: ${summary}`);
for (const { id, reason } of diagnosis?.skipped ?? []) differences.push(`check ${id} did not run: ${reason}`);
for (const { path, state } of run(['payload', 'verify', name])?.hosts[0].files ?? [])
  if (state !== 'same') differences.push(`file ${path} is ${state}`);
for (const command of [['configure'], ['reconfigure'], ['repair'], ['payload', 'push']]) {
  const changes = run([...command, name, '--dry-run', ...evictAll])?.hosts.flatMap((each) => each.changes) ?? [];
  if (command[0] === 'reconfigure')
    differences.push(
      ...changes.map(({ summary, details }) => `reconfigure would: ${[summary, ...details].join('; ')}`),
    );
}
run(['restart', name, '--dry-run']);
run(['reboot', name, '--dry-run', ...evictAll]);
run(['drain', name, '--dry-run', ...evictAll], { onHost: false });
for (const command of ['cordon', 'uncordon']) run([command, name, '--dry-run'], { onHost: false });
if (host.source === 'byoh') run(['deconfigure', name, '--dry-run', ...evictAll]);

console.log(
  [
    '',
    `${differences.length} differences from what the operator wrote on ${name}, and ${failures} failed commands`,
    ...differences.map((text) => `  ${text}`),
  ].join('\n'),
);
process.exitCode = differences.length + failures > 0 ? 1 : 0;
