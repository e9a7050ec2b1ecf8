import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { requireNoJobRetry } from '../../../src/lib/actions/planning/job-retry.ts';
import { JobRecord } from '../../../src/lib/cluster/job/record.ts';
import { unpackHostKeys } from '../../../src/lib/host/keys/carried-keys.ts';
import { RememberedKeys } from '../../../src/lib/host/keys/remembered-keys.ts';

const folder = mkdtempSync(join(tmpdir(), 'job-'));
afterAll(() => rmSync(folder, { recursive: true }));

// These are version 1 as it was first written. They must go on being read.
const ATTEMPTS = '{"version":1,"uid":"u1","processes":[{"computer":"a","pid":1}],"outcome":"failed"}';
const ACCEPTED = '{"version":1,"keys":[{"address":"10.0.0.1","type":"ssh-ed25519","base64":"AAAA"}]}';

/** Gives the way to sign a pod in to one Job. */
function jobWith(uid: string, attempts?: string) {
  const metadata = { name: 'job', uid, annotations: attempts ? { 'oc-windows/attempts': attempts } : {} };
  const api = {
    get: () => Promise.resolve({ metadata }),
    list: () => Promise.resolve([]),
    patch: (_, patch) => Promise.resolve(Object.assign(metadata, patch.metadata)),
  };
  return async (computer: string) => {
    const record = new JobRecord(api, 'wmco', 'job', { computer, pid: 1 });
    return { record, ...(await record.begin(() => undefined, new AbortController().signal)) };
  };
}

test('an outcome is for its own Job, and not for a copy', async () => {
  expect((await jobWith('u1', ATTEMPTS)('b')).outcome).toBe('failed');
  expect((await jobWith('u2', ATTEMPTS)('b')).outcome).toBeUndefined();
});

test('a record that cannot be read is not taken for none', async () => {
  await expect(jobWith('u1', '{"version":2}')('b')).rejects.toThrow('cannot be read');
});

test('only the last pod to sign in says how the Job ends', async () => {
  const pod = jobWith('u1');
  const [first, second] = [await pod('a'), await pod('b')];
  expect([await first.record.end('failed'), await second.record.end('succeeded')]).toEqual([false, true]);
  expect((await pod('c')).outcome).toBe('succeeded');
});

test.each([
  [{ state: 'ended', code: 1 }, 5, true],
  [{ state: 'cut' }, 5, true],
  [{ state: 'unstarted' }, 5, false],
  [{ state: 'ended', code: 1 }, 20, false],
  [{ state: 'ended', code: 1 }, undefined, false],
])('after a script at time 10 that is %j, a Job of time %s refuses: %s', (progress, since, refuses) => {
  const task = { record: { id: 'a', kind: 'script', title: 'a.ps1', startedAt: 10 }, progress };
  const check = expect(() => requireNoJobRetry('win-a', { work: 'run' }, task, since));
  (refuses ? check : check.not).toThrow('a.ps1 has failed on win-a');
});

test("a server's key is remembered under the address that the API server has in the pod", async () => {
  const context = { api: { server: 'https://172.30.0.1' }, dataDir: folder };
  await expect(unpackHostKeys(context, folder)).rejects.toThrow('cannot read the host keys');
  mkdirSync(join(folder, '.ssh'));
  writeFileSync(join(folder, '.ssh/accepted.json'), ACCEPTED);
  await unpackHostKeys(context, folder);
  expect(await new RememberedKeys(folder).read('cluster https://172.30.0.1 10.0.0.1')).toMatchObject({
    base64: 'AAAA',
  });
});
