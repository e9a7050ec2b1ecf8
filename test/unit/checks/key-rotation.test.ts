import { expect, test } from 'vitest';
import { keyFactsOf } from '../../../src/lib/cluster/resources/cluster-key.ts';
import { wayBackIn } from '../../../src/lib/fleet/rules/ssh-repair.ts';
import { newPrivateKey, publicKeyLine } from '../../lab/operator/keys.ts';
import { reportAfter } from './faults.ts';

const [stored, other] = [newPrivateKey(), newPrivateKey()].map((pem) => Buffer.from(pem));
const noteOf = (key: Buffer, version = 1) => JSON.stringify({ version, newKey: publicKeyLine(key), oldKeys: [] });

test.each([
  ['after the secret changed', noteOf(stored), 'may still take the old one', /again with the file of the new key\.$/],
  ['before the secret changed', noteOf(other), 'does not have the new key', /To give the change up/],
  ['by a later plugin', noteOf(stored, 2), 'cannot read', /Upgrade the plugin/],
])('status reports a change of key that was left %s', async (_, note, summary, fix) => {
  const secret = {
    metadata: { name: 'cloud-private-key', annotations: { 'oc-windows/key-rotation': note } },
    data: { 'private-key.pem': stored.toString('base64') },
  };
  const { rotation } = await keyFactsOf(secret, 'wmco', []);
  expect(reportAfter((c) => (c.key.rotation = rotation), 'Status').findings).toMatchObject([
    { severity: 'warning', summary: expect.stringContaining(summary), fix: expect.stringMatching(fix) },
  ]);
});

test.each([
  ['a BYOH node that a pod can mend', 'own', true, ['evidence']],
  ['a BYOH node that no pod can mend', 'own', false, ['fix']],
  ['a Machine', 'win-a', false, []],
])('where %s refuses the key, rotate-key is named only if it helps', (_, name, containerd, places) => {
  const { findings } = reportAfter((c) => {
    const hint = wayBackIn(
      { name, source: 'byoh', node: c.node },
      { contract: { ...c.operator.contract, containerd } },
    );
    c.reports[name] = { failure: { kind: 'auth-failed', message: 'no', hints: [hint] } };
  });
  const finding = findings.find(({ id }) => id === 'ssh/auth-failed')!;
  expect(['evidence', 'fix'].filter((place) => String(finding[place]).includes('rotate-key'))).toEqual(places);
});
