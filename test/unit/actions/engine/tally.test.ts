import { expect, test } from 'vitest';
import { Tally } from '../../../../src/lib/actions/engine/tally.ts';
import { describeProgress, describeTimeLeft, runsIn } from '../../../../src/lib/fleet/model/runs.ts';

const MINUTE = 60_000;

function halfWay() {
  const clock = { now: 0 };
  const tally = new Tally('ana', [...'abcdef'], 7, () => clock.now);
  tally.began('a');
  tally.began('b');
  const early = tally.progress;
  clock.now = 30 * MINUTE;
  tally.ended('a', 'changed');
  tally.began('c');
  clock.now = 40 * MINUTE;
  return { tally, early };
}

test('the time left comes from the hosts that are done, at the pace so far', () => {
  const { tally, early } = halfWay();
  const { progress } = tally;
  expect(early.secondsLeft).toBeUndefined();
  // b is overdue and c has 20 minutes to go. Then d and f follow b, and e follows c.
  expect(describeProgress(progress) + describeTimeLeft(progress.secondsLeft)).toBe(
    '2 of 7 done, 2 at work (b, c), 3 waiting, about 60m left',
  );

  tally.ended('b', 'failed');
  tally.ended('d', 'skipped');
  expect(describeProgress(tally.progress)).toBe('2 of 7 done, 1 failed (b), 1 at work (c), 2 waiting');
});

test("a run's Leases make one run, with the newest progress, and none once nothing waits for a dead one", () => {
  const { tally, early } = halfWay();
  const lease = (run: object | undefined, abandoned = false) =>
    ({ holder: 'ana@laptop', abandoned, expiresAt: 0, record: { command: 'maintain', run } }) as never;

  expect(runsIn([lease(early), lease(tally.progress), lease(undefined)])).toMatchObject([
    { command: 'maintain', user: 'ana', holder: 'ana@laptop', state: 'Running', done: 2, secondsLeft: 3600 },
  ]);
  expect(runsIn([lease(tally.progress, true)])).toMatchObject([{ state: 'CutOff', secondsLeft: null }]);
  expect(runsIn([lease({ ...early, waiting: 0 }, true)])).toEqual([]);
});
