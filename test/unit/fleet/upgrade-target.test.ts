import { expect, test } from 'vitest';
import { UsageError } from '../../../src/lib/errors.ts';
import { newestKnownRelease, parseRelease } from '../../../src/lib/fleet/operator/contract.ts';
import { knownSeries, seriesOfOperator } from '../../../src/lib/fleet/operator/series.ts';
import { parseDestination, planUpgrade } from '../../../src/lib/fleet/operator/upgrade.ts';

const plan = (to: string | undefined, openShift = '4.17.3', operator = '10.17.1') =>
  planUpgrade(to === undefined ? undefined : parseDestination(to), { openShift, operator: parseRelease(operator) });

test.each(['4.18', '4.18.3', 'v4.18', 'V4.18.0', ' 4.18 ', '4.18.z', '4.18.0-rc.2', 'stable-4.18'])(
  '--to "%s" is OpenShift 4.18',
  (typed) => expect(plan(typed).target).toMatchObject({ openShift: '4.18', name: '10.18', kubernetes: 31 }),
);

test.each([
  ['', /takes a version of OpenShift/],
  ['4,18', /takes a version of OpenShift/],
  ['latest', /takes a version of OpenShift/],
  ['4', /takes a version of OpenShift/],
  ['10.18', /one of the operator.*use --to 4\.18/],
  ['4.81', /does not know OpenShift 4\.81.*4\.6 to 4\.22, and 5\.0/],
  ['4.16', /older than the cluster, which is at 4\.17\.3.*--to 4\.17/],
  ['4.17.2', /older than the cluster/],
])('--to "%s" is a usage error that says what to do', (typed, words) => {
  let error;
  try {
    plan(typed);
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(UsageError);
  expect([error.message, ...error.hints].join(' ')).toMatch(words);
  expect(error.hints).toHaveLength(1);
});

test("a downgrade is told from the operator when the cluster's version is unknown", () => {
  expect(() => plan('4.16', '')).toThrow(/older than what operator 10\.17\.1 is for/);
});

test.each([
  [undefined, '4.17.3', '10.17.1', ['4.18', ['10.18'], true]],
  [undefined, '', '10.17.1', ['4.18', ['10.18'], true]],
  [undefined, '4.18.1', '10.17.1', ['4.18', ['10.18'], false]],
  [undefined, '4.22.4', '10.22.1', ['5.0', ['11.0'], true]],
  [undefined, '5.0.1', '11.0.0', ['5.0', [], false]],
  [undefined, '5.3.0', '11.3.0', [undefined, [], false]],
  ['4.17', '4.17.3', '10.17.1', ['4.17', [], false]],
  ['4.16', '4.13.9', '8.1.3', ['4.16', ['9', '10.15', '10.16'], true]],
])('--to %s on OpenShift %s with operator %s', (to, openShift, operator, expected) => {
  const { target, steps, isMinor } = plan(to, openShift, operator);
  expect([target?.openShift, steps.map(({ name }) => name), isMinor]).toEqual(expected);
});

test('the last series is that of the newest known operator, which is built on Kubernetes 1.36', () => {
  expect(seriesOfOperator(newestKnownRelease)).toBe(knownSeries.at(-1));
  expect(knownSeries.at(-1).kubernetes).toBe(36);
});
