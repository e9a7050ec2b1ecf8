import { expect, test } from 'vitest';
import * as COMMANDS from '../../../src/commands.ts';
import { asksForJob } from '../../../src/lib/cli/flags/job.ts';
import { podArguments } from '../../../src/lib/cli/job/arguments.ts';
import { carriedInventory, carriedScript } from '../../../src/lib/cli/job/files.ts';
import { printJob } from '../../../src/lib/cli/job/print.ts';
import { parseServers } from '../../../src/lib/inventory/read.ts';
import { parse } from '../cli/command-line.ts';
import { usageRefusal } from '../refusal.ts';

const JOB = '--as-job --image plugin:1';

function lineOf(line: string) {
  const [id, ...argv] = line.split(' ');
  return { id: id, argv, flags: COMMANDS[id!].flags };
}

test.each([
  'reboot --all --if-pending --start-over --max-unavailable 25% --timeout 1h',
  'reconfigure win-a node/win-b --clean --ignore-daemonsets=false --grace-period -1 --pod-selector=',
  'maintain -l zone=a,!old --windows-update --kb KB1,KB2 --kb KB3 --reboot never -v',
  'configure --username=$(HOME) --via relay --dry-run --request-timeout 5 -- --odd',
])('the pod reads "%s" as it was typed', async (line) => {
  const typed = lineOf(line.replace(' ', ` ${JOB} `));
  const { options, names } = podArguments(typed);
  expect(await parse([typed.id, ...options, '--', ...names])).toEqual(await parse(line));
});

test('no credential and no path of this computer is passed on', () => {
  const connection = '--kubeconfig k --context c --token t -s s --as a --client-key k --certificate-authority c -n n';
  for (const own of ['configure -f hosts.csv --column 2 -y', 'maintain --script a.ps1 -o json'])
    expect(podArguments(lineOf(`${own} ${connection} ${JOB}`))).toEqual({ options: [], names: [] });
});

test.each([
  [`reboot a ${JOB} -i key`, '-i cannot be used with --as-job\nNo private key goes into a Job'],
  [`reboot a ${JOB} --ssh-config config`, '--ssh-config cannot be used with --as-job'],
  [`reboot a ${JOB} --jump bastion`, '--jump cannot be used with --as-job'],
  [`configure a ${JOB} --payload folder`, '--payload cannot be used with --as-job'],
  [`reboot a ${JOB} --pod-selector app:web`, 'cannot read the label selector'],
  [`maintain a ${JOB}`, 'say what to do'],
  [`maintain a ${JOB} --script absent.ps1`, 'cannot run absent.ps1'],
  ['reboot a --as-job', '--as-job needs --image IMAGE'],
  ['reboot a --image plugin:1', '--image needs --as-job'],
  ['reboot a --as-job --image=', '--image takes a name'],
  ['reboot a --as-job --image https://example.com/plugin', '--image takes a name'],
])('"%s" is refused before the cluster is asked', async (line, message) => {
  const [typed, flags] = [lineOf(line), await parse(line)];
  const context = { signal: new AbortController().signal };
  expect(asksForJob(flags)).toBe(true);
  expect(await usageRefusal(() => printJob(context, typed.id, typed, flags))).toContain(message);
});

test.each([
  ['scripts/patch.ps1', 'patch.ps1'],
  ['-', 'script.ps1'],
  ['my patch.ps1', 'script.ps1'],
  ['..data', 'script.ps1'],
])('the script %s is %s in the pod', (typed, path) => {
  expect(carriedScript(typed, 'exit').path).toBe(path);
});

test('a script with a private key in it is refused', async () => {
  const script = "$key = '-----BEGIN OPENSSH PRIVATE KEY-----'";
  expect(await usageRefusal(() => carriedScript('a.ps1', script))).toContain('has a private key');
});

test.each([
  [
    [
      { address: '10.0.0.1', username: 'CORP\\Jo Smith' },
      { address: 'web.example.com', username: "o'neil@corp" },
    ],
  ],
  [[{ address: '10.0.0.1' }, { address: '10.0.0.2', username: '#admin' }]],
  [[{ address: '10.0.0.1' }]],
])('the pod reads back the servers %j', (servers) => {
  const { text } = carriedInventory(servers.map((entry) => ({ entry })));
  const read = parseServers(Buffer.from(text), { note: () => undefined });
  expect(read.map(({ address, username }) => ({ address, username }))).toEqual(servers);
});
