import { copyFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench, Lab } from '../test/lab/index.ts';
import { addNode } from '../test/lab/scenarios/hosts.ts';
import { ensureTools } from '../test/lab/tools.ts';
import type { Traits } from '../test/lab/windows/traits.ts';
import { peakMemory, run, timed } from './commands.ts';
import { farLink } from './link.ts';
import { interleaved, limitRow, rateRow, type Row, timeRow, type Trial } from './measure.ts';

const GO = '--yes --accept-new-host-keys';
/** The lab's own Go programs, in place of files that no service holds. */
const PROGRAMS = { 'host-local.exe': 'kubelet', 'win-bridge.exe': 'kube-apiserver', 'win-overlay.exe': 'kubeadm' };

async function goPayload(lab: Lab): Promise<number> {
  await run(lab, 'oc-windows payload fetch --to big');
  const bin = await ensureTools();
  for (const [name, program] of Object.entries(PROGRAMS))
    copyFileSync(join(bin, program), join(lab.laptop.home, 'big/cni', name));
  return Object.values(PROGRAMS).reduce((sum, program) => sum + statSync(join(bin, program)).size, 0);
}

async function farConfig(lab: Lab, name: string, roundTripMs: number, bitsPerSecond?: number): Promise<string> {
  const sections = lab.cluster.hosts
    .all()
    .map(
      async ({ address, port }) =>
        `Host ${address}\n HostName 127.0.0.1\n Port ${await farLink(port, roundTripMs, bitsPerSecond)}\n`,
    );
  writeFileSync(
    join(lab.laptop.home, name),
    [...(await Promise.all(sections)), 'Host *\n HostName 127.0.0.1\n Port 1\n'].join(''),
  );
  return name;
}

export async function* pushRows(bench: Bench): AsyncGenerator<Row> {
  const lab = await bench.load({ scenario: 'new-machine', powershell: 'fresh' });
  const host = lab.host('win-a');
  const starts = (): number => host.journal.filter(({ type }) => type === 'powershell-start').length;
  await run(lab, `oc-windows configure win-a ${GO}`);
  yield limitRow('fresh `configure`', starts(), 'PowerShell starts', 6);
  lab.forgetHistory();
  await run(lab, 'oc-windows reconfigure win-a');
  yield limitRow('`reconfigure` with nothing to do', starts(), 'PowerShell starts', 2);

  const bytes = await goPayload(lab);
  writeFileSync(join(lab.laptop.home, 'key'), lab.settings.privateKey, { mode: 0o600 });
  const fromEmpty =
    (trial: Trial): Trial =>
    () => {
      for (const name of Object.keys(PROGRAMS)) rmSync(host.path(`C:\\k\\cni\\${name}`), { force: true });
      return trial();
    };
  // The copy as the plugin reports it: checking the cache, sending, and unpacking and hashing on the host.
  const ours = (flags: string): Trial =>
    fromEmpty(
      async () =>
        JSON.parse(await run(lab, `oc-windows payload push win-a --payload big -o json ${flags}`)).hosts[0].changes[0]
          .seconds,
    );
  const batch = Object.keys(PROGRAMS)
    .map((name) => `put big/cni/${name} /C:/k/cni/${name}\n`)
    .join('');
  // Our time leaves out the login, so that of a session that sends nothing is taken off this one.
  const sftp = (config: string): Trial => {
    const line = `sftp -F ${config} -i key -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null -b - Administrator@${host.address}`;
    return fromEmpty(async () => (await timed(lab, line, {}, batch)()) - (await timed(lab, line)()));
  };
  await ours('--via direct')();
  const [direct = NaN, theirs = NaN, viaPod = NaN] = await interleaved(
    7,
    ours('--via direct'),
    sftp('.ssh/config'),
    ours('--via operator'),
  );
  const work = `push of ${Math.round(bytes / 1e6)} MB`;
  yield rateRow(`${work}, loopback`, '`sftp`', bytes, [direct, theirs], 1);
  yield rateRow(`${work}, through the operator's pod`, 'our direct route', bytes, [viaPod, direct], 0.7);
  const far = await farConfig(lab, 'far', 40, 100e6);
  yield rateRow(
    `${work}, 40 ms and 100 Mbit/s`,
    '`sftp`',
    bytes,
    await interleaved(Number(process.env.SLOW_ROUNDS ?? 3), ours(`--via direct --ssh-config ${far}`), sftp(far)),
    2.5,
  );
}

export async function* fleetRows(bench: Bench): AsyncGenerator<Row> {
  const lab = await bench.load({ scenario: 'empty', release: '4.0', powershell: 'fresh' });
  for (let index = 0; index < 20; index++) await addNode(lab, `win-${index}`);
  await lab.settle();
  await run(lab, 'oc-windows payload fetch');
  const far = await farConfig(lab, 'far', 100);
  const diagnose = (names: string): Trial =>
    timed(lab, `oc-windows diagnose ${names} --via direct --ssh-config ${far} ${GO}`);
  const setTape = (tape: Traits['tape']): void => lab.cluster.hosts.all().forEach(({ traits }) => (traits.tape = tape));
  const work = '`diagnose` of 20 hosts at 100 ms';
  const both = (): Promise<number[]> => interleaved(3, diagnose('--all'), diagnose('win-0'));
  setTape('record');
  yield timeRow(`${work}, with 20 PowerShells on this machine`, 'ours for 1 host', await both(), 3);
  setTape('replay');
  yield timeRow(`${work}, their replies played back`, 'ours for 1 host', await both(), 3);
  setTape(undefined);

  await run(lab, 'oc-windows payload fetch --to big');
  const bin = await ensureTools();
  let bytes = 0;
  for (const [name, program] of Object.entries(PROGRAMS).slice(0, 2)) {
    // The first round sends one program, and the second two that the hosts lack.
    for (const host of lab.cluster.hosts.all()) rmSync(host.path('C:\\k\\cni\\host-local.exe'));
    copyFileSync(join(bin, program), join(lab.laptop.home, 'big/cni', name));
    bytes += statSync(join(bin, program)).size;
    const memory = await peakMemory(lab, `oc-windows payload push --all --parallel 20 --payload big ${GO}`);
    yield limitRow(`pushing ${Math.round(bytes / 1e6)} MB to 20 hosts at once: memory`, memory, 'MB', 300);
  }
}
