import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  addPod,
  expectAdopted,
  expectNothingLeft,
  GO,
  happenings,
  json,
  mostUnavailable,
  plugin,
  refuses,
  succeeds,
  troubles,
  useLab,
  words,
} from '../e2e/harness.ts';
import { AWAIT_RELEASE, release, runsOn, saveScript } from '../e2e/maintaining.ts';
import { said } from '../e2e/strikes.ts';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { addNode } from '../lab/scenarios/hosts.ts';
import { waitFor } from '../lab/wait.ts';

const load = useLab();
const NAMES = ['win-a', 'win-b', 'win-c', 'win-d', 'win-e'];
const LONG = `${GO} --timeout 10m`;

const isCordoned = async (lab: Lab, name = 'win-a') => (await lab.node(name))!.spec.unschedulable === true;
const isPaused = async (lab: Lab) =>
  'cluster.x-k8s.io/paused' in ((await lab.api.read(paths.healthChecks('windows'))).metadata.annotations ?? {});
const taskEnded = (lab: Lab) =>
  waitFor('the task to end', () => lab.host('win-a').tasks.describe('oc-windows').state === 'Ready');

/** Starts a script that waits, and signals the command once it is running. */
async function cutOff(lab: Lab, rest: string, signal: NodeJS.Signals) {
  const line = `maintain win-a --script ${saveScript(lab, `${AWAIT_RELEASE}\n${rest}`)} ${LONG}`;
  const running = lab.start(words(line));
  await waitFor('the script', () => runsOn(lab, 'win-a') === 1, { timeoutMs: 120_000 });
  running.child.kill(signal);
  return { line, ended: await running.ended };
}

test('five hosts go two at a time, never a third, and status follows from elsewhere', async () => {
  const lab = await load({ scenario: 'healthy' });
  for (const name of NAMES.slice(2)) await addNode(lab, name);
  await lab.settle();
  lab.forgetHistory();
  const most = mostUnavailable(lab);
  const started = () => NAMES.filter((name) => runsOn(lab, name) > 0);
  const script = saveScript(lab, `${AWAIT_RELEASE}\n"patched $env:COMPUTERNAME"`);
  const running = lab.start(words(`maintain --all --script ${script} --reboot always --max-unavailable 2 ${LONG}`));

  await waitFor('two hosts', () => started().length === 2, { timeoutMs: 240_000 });
  release(lab, started()[0]!);
  await waitFor('a third host', () => started().length === 3, { timeoutMs: 240_000 });
  expect((await json(lab, 'status')).runs).toMatchObject([
    { command: 'maintain', state: 'Running', total: 5, done: 1, waiting: 2, secondsLeft: expect.any(Number) },
  ]);
  expect(started()).toEqual(NAMES.slice(0, 3));
  const status = await plugin(lab, 'status');
  expect(status.stdout).not.toContain('endpoints-stale');
  expect(status.stdout).toMatch(
    /Running: maintain, 1 of 5 done, 2 at work \(win-., win-.\), 2 waiting, .* left\n {2}\S+ began it .* ago, as .*@/,
  );
  for (const name of NAMES) release(lab, name);

  const { code, stdout, stderr } = await running.ended;
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/Rollout: 1 of 5 done, 2 at work .*, 2 waiting, .* left/);
  expect(stdout).toContain('win-e: patched WIN-E');
  expect(most()).toBe(2);
  expect(NAMES.map((name) => [runsOn(lab, name), happenings(lab, name, 'reboot').length])).toEqual(
    NAMES.map(() => [1, 1]),
  );
  await expectNothingLeft(lab);
  expect(await json(lab, 'status')).toMatchObject({ runs: [], findings: [] });
}, 600_000);

test('the first failure stops the rollout, and a rerun takes that host first and skips those that are done', async () => {
  const lab = await load({ scenario: 'healthy' });
  await addNode(lab, 'win-c');
  await lab.settle();
  const names = NAMES.slice(0, 3);
  const script = saveScript(lab, "if (Test-Path 'C:\\ProgramData\\bad') { 'it is locked'; exit 7 }");
  const line = `maintain --all --script ${script} ${LONG}`;
  let [tasks, bad] = [0, ''];
  for (const name of names)
    lab
      .host(name)
      .events.on(
        'task-started',
        () => ++tasks === 2 && writeFileSync(lab.host((bad = name)).path('C:\\ProgramData\\bad'), ''),
      );
  const most = mostUnavailable(lab);

  const { hosts } = await json(lab, line);
  expect(hosts.map(({ outcome }) => outcome).sort()).toEqual(['changed', 'failed', 'skipped']);
  expect(hosts.find(({ name }) => name === bad)).toMatchObject({
    output: ['it is locked'],
    error: { message: `patch.ps1 ended with exit code 7 on ${bad}` },
  });
  await succeeds(lab, `repair ${GO}`);
  expect([await isCordoned(lab, bad), await isPaused(lab)]).toEqual([true, false]);

  await succeeds(lab, `ssh ${bad} --`, 'Remove-Item C:\\ProgramData\\bad');
  await succeeds(lab, line);
  expect(names.map((name) => runsOn(lab, name))).toEqual(names.map((name) => (name === bad ? 2 : 1)));
  expect(most()).toBe(1);
  await expectAdopted(lab, bad);
}, 600_000);

test('after kill -9, a script that has finished is not run again, and its reboot is still done', async () => {
  const lab = await load({ scenario: 'healthy' });
  const { line } = await cutOff(lab, 'exit 3010', 'SIGKILL');
  release(lab, 'win-a');
  await taskEnded(lab);
  const { findings } = await json(lab, 'status');
  expect(findings.find(({ id }) => id === 'operator/left-paused').fix).toMatch(
    /^oc windows maintain win-a --script \S+patch.ps1$/,
  );

  const { stderr } = await succeeds(lab, line);

  expect(stderr).toContain('it was at: Run patch.ps1 as SYSTEM');
  expect(stderr).toContain('stopped after patch.ps1 had succeeded, so it is not run again');
  expect([runsOn(lab, 'win-a'), happenings(lab, 'win-a', 'reboot').length]).toEqual([1, 1]);
  await expectAdopted(lab);
});

test('while the script runs, Ctrl-C keeps the cordon and the pause, nothing else touches the host, and a rerun attaches', async () => {
  const lab = await load({ scenario: 'healthy' });
  const { line, ended } = await cutOff(lab, "'late'; exit 2", 'SIGINT');
  expect(ended).toMatchObject({
    code: 130,
    stderr: expect.stringMatching(/patch.ps1 is still running on win-a, as process \d+\. If it hangs/),
  });

  await refuses(lab, 'uncordon win-a', 1, 'patch.ps1 may still be running on win-a');
  await refuses(lab, `repair --only operator ${GO}`, 1, 'patch.ps1 is still running on win-a');
  await refuses(lab, `reboot win-a ${GO}`, 1, 'patch.ps1 is still running on win-a');
  await refuses(lab, `maintain win-a --windows-update ${GO}`, 1, 'other work is still running');
  expect([await isCordoned(lab), await isPaused(lab), happenings(lab, 'win-a', 'reboot')]).toEqual([true, true, []]);

  const again = lab.start(words(line));
  await waitFor('it to attach', () => again.stderr.includes('an earlier run began...'), { timeoutMs: 120_000 });
  release(lab, 'win-a');
  expect(await again.ended).toMatchObject({
    code: 1,
    stdout: 'win-a: late\n',
    stderr: expect.stringContaining('exit code 2'),
  });
  expect([runsOn(lab, 'win-a'), await isCordoned(lab), await isPaused(lab)]).toEqual([1, true, false]);

  await succeeds(lab, 'uncordon win-a');
  expect(await troubles(lab)).toEqual([]);
  await expectAdopted(lab);
});

test('a new error fails the host, and is still new on a rerun, but one that was there before does not', async () => {
  const lab = await load({ scenario: 'healthy' });
  const [a, b] = [lab.host('win-a'), lab.host('win-b')];
  b.traits.reachesApi = false;
  await succeeds(lab, `maintain win-b --script ${saveScript(lab)} ${LONG}`);

  a.events.once('task-started', () => (a.traits.reachesApi = false));
  await refuses(lab, `maintain win-a --script ${saveScript(lab)} ${LONG}`, 1, /new error: .*network\/api-unreachable/);
  expect(await isCordoned(lab)).toBe(true);

  const other = lab.start(words(`maintain win-a --script ${saveScript(lab, "'other'")} ${LONG}`));
  await waitFor('the same error', () => other.stderr.includes('waiting for this to pass'), { timeoutMs: 120_000 });
  a.traits.reachesApi = true;
  expect((await other.ended).code).toBe(0);
  await expectAdopted(lab);
}, 600_000);

test('a script that does not parse is refused before anything changes, and a dry run writes nothing', async () => {
  const lab = await load({ scenario: 'healthy' });
  const before = lab.host('win-a').snapshot();

  await refuses(lab, `maintain win-a --script ${saveScript(lab, 'if (')} ${GO}`, 2, /cannot parse patch.ps1\n +line 2/);
  const { stdout } = await succeeds(lab, `maintain win-a --script ${saveScript(lab)} --dry-run ${GO}`);

  expect(stdout).toContain('Run patch.ps1 as SYSTEM (disruptive)');
  expect(lab.host('win-a').snapshot()).toEqual(before);
  await expectAdopted(lab);
});

test("under wmcb, a script that reboots the host fails, and the user's own cordon stays", async () => {
  const lab = await load({ scenario: 'healthy', release: '4.0' });
  await succeeds(lab, 'cordon win-a');
  const script = saveScript(lab, `Restart-Computer -Force\n${AWAIT_RELEASE}`);
  await refuses(lab, `maintain win-a --script ${script} ${GO}`, 1, /cut off by a reboot[^]*exit with 3010/);

  const { stderr } = await succeeds(
    lab,
    `maintain win-a --script ${saveScript(lab, 'exit 3010')} --reboot never ${GO}`,
  );

  expect(stderr).toMatch(/cordoned already, and stays so[^]*needs a reboot/);
  expect([await isCordoned(lab), happenings(lab, 'win-a', 'reboot').length]).toEqual([true, 1]);
});

test('a reboot that the script schedules is waited out, drained again if need be, until Windows has started', async () => {
  const lab = await load({ scenario: 'healthy' });
  const host = lab.host('win-a');
  const script = saveScript(lab, `${AWAIT_RELEASE}\nshutdown.exe /r /t 600`);
  const running = lab.start(words(`maintain win-a --script ${script} --reboot always ${LONG}`));
  await waitFor('the script', () => runsOn(lab, 'win-a') === 1, { timeoutMs: 120_000 });
  await lab.api.patch(paths.nodes('win-a'), { spec: { unschedulable: null } });
  await addPod(lab, 'late', 'win-a');
  release(lab, 'win-a');

  await said(running, 'waiting for the reboot that was scheduled');
  expect([await isCordoned(lab), await lab.api.list(paths.pods('default'))]).toEqual([true, []]);
  host.traits.isStartingUp = true;
  await host.reboot();
  await said(running, 'waiting for Windows to finish starting');
  expect([await isCordoned(lab), await isPaused(lab)]).toEqual([true, true]);
  host.traits.isStartingUp = false;

  expect(await running.ended).toMatchObject({ code: 0 });
  expect(happenings(lab, 'win-a', 'reboot')).toHaveLength(1);
  await expectAdopted(lab);
});

test("a host that was found done goes into the rollout's record, and Ctrl-C says how to finish the rollout", async () => {
  const lab = await load({ scenario: 'healthy' });
  const flags = `--script ${saveScript(lab, AWAIT_RELEASE)} ${LONG}`;
  release(lab, 'win-a');
  await succeeds(lab, `maintain win-a ${flags}`);
  const running = lab.start(words(`maintain --all ${flags}`));
  await waitFor('the script', () => runsOn(lab, 'win-b') === 1, { timeoutMs: 120_000 });
  running.child.kill('SIGINT');

  expect((await running.ended).stderr).toContain('To finish the rollout, run the same command again');
  expect((await succeeds(lab, `maintain --all --dry-run ${flags}`)).stderr).toContain(
    'win-a: An earlier run of this command has maintained it',
  );
});
