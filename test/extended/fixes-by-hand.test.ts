import { expect, test } from 'vitest';
import { addPod, json, TRUST, useLab } from '../e2e/harness.ts';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { waitFor } from '../lab/wait.ts';

const load = useLab();

/** Causes the fault, and gives what a person who follows the fix would do. */
type Cause = (lab: Lab) => Promise<() => unknown>;

const trait =
  (change: object): Cause =>
  async (lab) => {
    const { traits } = lab.host('win-a');
    const before = Object.fromEntries(Object.keys(change).map((key) => [key, traits[key]]));
    Object.assign(traits, change);
    return () => Object.assign(traits, before);
  };

const blockDrain: Cause = async (lab) => {
  const spec = { maxUnavailable: 0, selector: { matchLabels: { app: 'web' } } };
  await addPod(lab, 'web-1', 'win-a', { metadata: { labels: { app: 'web' } } });
  await lab.api.create(paths.budgets('default'), { metadata: { name: 'web' }, spec });
  await lab.api.patch(paths.nodes('win-a'), { spec: { unschedulable: true } });
  return async () => {
    await lab.api.patch(paths.budgets('default', 'web'), { spec: { maxUnavailable: 1 } });
    await lab.run(['oc', 'windows', 'drain', 'win-a']);
  };
};

/** The lab's faults whose fix is not a command: the id, why no command will do, and what the fix must say. */
const FOR_A_PERSON: [id: string, reason: string, advice: RegExp, cause: Cause][] = [
  ['host/not-admin', 'a login cannot raise its own rights', /Administrators/, trait({ administrator: false })],
  ['host/powershell-restricted', 'Group Policy owns it', /gpupdate/, trait({ executionPolicy: 'AllSigned' })],
  ['host/multiple-nics', 'only the administrator knows which to keep', /one adapter/, trait({ defaultRoutes: 2 })],
  ['network/api-unreachable', "it lies in the site's network", /DNS server/, trait({ reachesApi: false })],
  ['workload/drain-blocked', "the budget is the application's", /relax the budget/, blockDrain],
];

test.each(FOR_A_PERSON)(
  '%s needs a person, as %s, and ends once its advice is followed',
  async (id, _, advice, cause) => {
    const lab = await load({ scenario: 'healthy' });
    const found = async () => (await json(lab, `diagnose win-a ${TRUST}`)).findings.find((each) => each.id === id);
    const followAdvice = await cause(lab);

    const { fix } = await waitFor(id, found);
    expect(fix).toMatch(advice);
    expect(fix).not.toMatch(/^oc /);

    await followAdvice();
    await lab.settle();
    expect(await found()).toBeUndefined();
  },
);
