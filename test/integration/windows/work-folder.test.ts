import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { ChangeContext } from '../../../src/lib/actions/engine/action.ts';
import { sendFiles, stageFiles } from '../../../src/lib/actions/steps/staging.ts';
import type { NodeState } from '../../../src/lib/actions/planning/state.ts';
import * as files from '../../../src/lib/host/operations/files.ts';
import { inspectHost } from '../../../src/lib/host/operations/inspect.ts';
import { aclOf, setAcl } from '../../lab/windows/acls.ts';
import { USER_SID } from '../../lab/windows/system/whoami.ts';
import { generated, loneHost, operator, STAGED, WORK } from './lone-host.ts';

const STRANGER = 'S-1-5-21-1-2-3-100';
const PRIVATE = ['SY', 'BA'];
const wanted = [generated('C:\\k\\wicd-kubeconfig', 'token'), generated('C:\\k\\kubelet.conf', 'settings')];

function contextOn(reach: { signal: AbortSignal }): ChangeContext {
  const sources = { payload: () => Promise.resolve({ fetch: () => Promise.resolve(new Map()) }) };
  const connect = () => Promise.resolve(reach);
  return { sources, connect, signal: reach.signal, progress: { detail: () => undefined } } as unknown as ChangeContext;
}

test('secrets are sent only to a private folder, and only they stay private once in place', async (context) => {
  const { host, reach, count } = await loneHost(context);
  const readers: string[][] = [];
  host.events.on('sftp-write', ({ path }) => {
    if (path.startsWith(WORK)) readers.push(aclOf(host.path(STAGED)).trustees);
  });

  await sendFiles(contextOn(reach), wanted);
  expect([readers, count('powershell-start')]).toEqual([[PRIVATE, PRIVATE], 1]);

  await files.installStaged(reach, { files: wanted, final: true });
  expect(wanted.map(({ target }) => aclOf(host.path(target)))).toMatchObject([
    { protected: true, trustees: PRIVATE },
    { protected: false, trustees: [...PRIVATE, 'BU'] },
  ]);
});

test('a work folder with another owner is refused in the plan, and gets no secret', async (context) => {
  const { host, reach, put, below } = await loneHost(context);
  put(`${WORK}\\journal-v1\\a.json`, '{}');
  put(`${STAGED}\\abc`, '');
  setAcl(host.path(WORK), { owner: STRANGER });

  const facts = await inspectHost(reach, operator);
  expect(facts).toMatchObject({ unfinishedSwap: false, staged: [] });
  const state = { host, facts, diff: { files: { files: wanted, leftovers: [], folders: [] } } } as unknown as NodeState;
  expect(() => stageFiles(state)).toThrow(`cannot be trusted: ${WORK} is owned by ${STRANGER}`);

  await expect(sendFiles(contextOn(reach), wanted)).rejects.toThrow(`${WORK} is owned by ${STRANGER}`);
  expect(below(STAGED)).toEqual([`${STAGED}\\abc`]);
});

test("a note that another user put in the journal is not followed, though the SSH user's own is", async (context) => {
  const { host, reach, put, read } = await loneHost(context);
  const note = `${WORK}\\journal-v1\\a.json`;
  put('C:\\k\\a.conf', 'new');
  put(`${WORK}\\previous\\1`, 'old');
  put(note, JSON.stringify({ target: 'C:\\k\\a.conf', previous: `${WORK}\\previous\\1` }));
  setAcl(host.path(`${WORK}\\previous\\1`), { owner: STRANGER });
  setAcl(host.path(note), { owner: STRANGER });

  await expect(files.restorePrevious(reach)).rejects.toThrow(`${note} is owned by ${STRANGER}`);
  expect(read('C:\\k\\a.conf')).toBe('new');

  setAcl(host.path(note), { owner: USER_SID });
  expect(await files.restorePrevious(reach)).toEqual(['C:\\k\\a.conf']);
});

test('a work folder that is a link is refused, and nothing is removed through it', async (context) => {
  const { host, reach, put, read } = await loneHost(context);
  put('C:\\data\\staged\\kept.txt', 'kept');
  mkdirSync(host.path('C:\\k'));
  symlinkSync(host.path('C:\\data'), host.path(WORK));

  await expect(files.unpackStaged(reach, [])).rejects.toThrow(`${WORK} is a link`);
  await files.discardWorkFolder(reach);
  expect(read('C:\\data\\staged\\kept.txt')).toBe('kept');
});
