import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { changesOf } from '../../../src/lib/actions/engine/action.ts';
import { stillRunning } from '../../../src/lib/actions/engine/undo/maintenance.ts';
import { cordonAction } from '../../../src/lib/actions/scheduling.ts';
import { diffWork } from '../../../src/lib/actions/planning/maintenance.ts';
import { readWork } from '../../../src/lib/cli/handlers/maintain.ts';
import { keptCordonAnnotation, whyKeptCordoned } from '../../../src/lib/fleet/model/kept-cordon.ts';
import { exclusionAdvice, updateFilter } from '../../../src/lib/fleet/model/windows-update.ts';

const HOUR = 3_600_000;
const NOW = 1000 * HOUR;
const script = { key: 'k', title: 'patch.ps1', flags: [], script: 'x' };
const updates = { key: 'k', title: 'Windows Update', flags: [], filter: updateFilter([], []) };
const ended = (code: number) => ({ state: 'ended', code, report: null });
const running = { state: 'running', pid: 4 };
const task = (progress: object, record = {}) => ({
  progress,
  record: {
    kind: 'script',
    work: 'k',
    title: 'patch.ps1',
    startedAt: NOW - HOUR,
    bootId: '3',
    knownErrors: ['a/b'],
    checkedAt: null,
    ...record,
  },
});
const found = (...isDownloaded: boolean[]) => ({ updates: isDownloaded.map((isDownloaded) => ({ isDownloaded })) });
const diff = (more: object) =>
  diffWork('win-a', {
    work: script,
    reboot: 'if-needed',
    now: NOW,
    boot: { bootId: '3' },
    task: null,
    search: null,
    ...more,
  } as never);

describe('what is left of the work', () => {
  test.each([
    ['a first run', {}, { work: 'run', knownErrors: undefined }],
    ['a script that is running', { task: task(running) }, { work: 'attach', knownErrors: ['a/b'] }],
    ['one that is running, with --start-over', { task: task(running), startOver: true }, { work: 'attach' }],
    ['one that never started', { task: task({ state: 'unstarted' }), isUnreported: true }, { work: 'run' }],
    ['one that has succeeded', { task: task(ended(0)) }, { work: 'skip', wantsReboot: false }],
    ['one that asked for a reboot', { task: task(ended(3010)) }, { work: 'skip', wantsReboot: true }],
    [
      'one that has had its reboot',
      { task: task(ended(3010)), boot: { bootId: '4' } },
      { wantsReboot: false, hasRebooted: true },
    ],
    [
      'one that succeeded, with --start-over',
      { task: task(ended(0)), startOver: true },
      { work: 'run', knownErrors: ['a/b'] },
    ],
    ['a failure that nobody saw', { task: task(ended(1)), isUnreported: true }, { work: 'attach' }],
    ['a failure that was reported', { task: task(ended(1)) }, { work: 'run' }],
    [
      'another script after a failure',
      { task: task(ended(1), { work: 'other' }) },
      { work: 'run', knownErrors: ['a/b'] },
    ],
    [
      "last week's unfinished script",
      { task: task(ended(0), { startedAt: NOW - 99 * HOUR }) },
      { work: 'run', knownErrors: undefined },
    ],
    ['one that was checked tonight', { task: task(ended(0), { checkedAt: NOW - HOUR }) }, { done: 'patch.ps1' }],
    ['one that was checked last night', { task: task(ended(0), { checkedAt: NOW - 20 * HOUR }) }, { work: 'run' }],
    [
      'one that was checked, and whose node is not let go',
      { task: task(ended(0), { checkedAt: NOW }), isUnchecked: true },
      { work: 'skip' },
    ],
    ['updates to download', { work: updates, search: found(true, false) }, { work: 'run', downloads: true }],
    ['updates that are downloaded', { work: updates, search: found(true) }, { work: 'run', downloads: false }],
    ['no update, and a pending reboot', { work: updates, search: found(), rebootPending: true }, { work: 'run' }],
    ['no update, and a cordon to lift', { work: updates, search: found(), isUnchecked: true }, { work: 'run' }],
  ])('%s', (_, state, expected) => expect(diff(state)).toMatchObject(expected));

  test('a host that lacks no update needs nothing', () => expect(diff({ work: updates, search: found() })).toEqual({}));

  test('other work that is running is not disturbed', () =>
    expect(() => diff({ task: task(running, { work: 'other' }) })).toThrow('other work is still running on win-a'));
});

describe('the work that the flags name', () => {
  const folder = mkdtempSync(join(tmpdir(), 'work-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const read = (flags: object) => readWork(flags, new AbortController().signal);
  const saved = (content: string | Buffer) => {
    writeFileSync(join(folder, 'a.ps1'), content);
    return read({ script: join(folder, 'a.ps1') });
  };

  test('a script is the same work however it was saved, and other work once it is edited', async () => {
    const text = "'Grüße'\nexit 0\n";
    const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le');
    const { key } = await saved(text);
    for (const content of [
      `\uFEFF${text}`,
      text.replaceAll('\n', '\r\n'),
      text.trim(),
      utf16,
      Buffer.from(utf16).swap16(),
    ])
      expect(await saved(content)).toMatchObject({ key, script: expect.stringMatching(/^'Grüße'/) });
    expect((await saved(`${text}#`)).key).not.toBe(key);
  });

  test('filters are the same work however they were typed', async () => {
    const { key } = await read({
      'windows-update': true,
      kb: ['5000001', '5000002'],
      category: ['rollups', 'security'],
    });
    const typed = { kb: ['kb5000002', 'KB 5000001'], category: ['Security Updates', 'UpdateRollups'] };
    expect((await read({ 'windows-update': true, ...typed })).key).toBe(key);
    expect((await read({ 'windows-update': true })).key).not.toBe(key);
  });

  test.each([
    [{}, 'say what to do'],
    [{ script: 'a', 'windows-update': true }, 'cannot be given together'],
    [{ script: 'a', kb: ['1'] }, 'need --windows-update'],
    [{ script: join(folder, 'absent.ps1') }, 'no such file'],
    [{ script: folder }, 'directory'],
    [{ 'windows-update': true, kb: ['50; x'] }, "takes an article's number"],
    [{ script: 'a', 'exclude-kb': ['5000001'] }, 'need --windows-update'],
    [{ 'windows-update': true, 'exclude-kb': ['all'] }, "--exclude-kb takes an article's number"],
    [{ 'windows-update': true, kb: ['5000001'], 'exclude-kb': ['KB5000001'] }, 'given to both'],
    [{ 'windows-update': true, category: ['securty'] }, 'does not know "securty"'],
    [{ 'windows-update': true, category: ['Upgrades'] }, 'never installed'],
  ])('%j is refused', (flags, message) =>
    expect(read(flags)).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining(message) }),
  );

  test('an empty script is refused', () => expect(saved('\uFEFF \r\n')).rejects.toThrow('it is empty'));
});

test("a cordon is maintain's only until someone else has set one", () => {
  const annotations = { [keptCordonAnnotation]: '{"version":1,"reason":"it failed"}' };
  const why = (node: object) => whyKeptCordoned({ annotations, ...node } as never);
  expect([
    why({ unschedulable: true, cordonedBy: 'oc-windows' }),
    why({ unschedulable: true, cordonedBy: 'kubectl' }),
    why({ unschedulable: false }),
  ]).toEqual(['it failed', undefined, undefined]);
});

test('definitions are installed only if they are asked for', () => {
  const [definitions] = updateFilter([], ['definitions']).categories;
  const filters = [updateFilter([], []), updateFilter([], ['definitions']), updateFilter(['2267602'], [])];
  expect(filters.map(({ never }) => never.includes(definitions))).toEqual([true, false, false]);
});

test('the advice after a failure names each update that failed', () => {
  expect(exclusionAdvice(['could not install a (KB5000001)', 'b (KB5000002)'])).toEqual([
    'To go on without them, add --exclude-kb KB5000001,KB5000002',
  ]);
  expect(exclusionAdvice(['could not search: error 0x8024402C'])).toEqual([]);
});

test('an install that overruns is named by its process, with a caution', () =>
  expect(stillRunning('win-a', task(running, { kind: 'install' }) as never)).toMatchObject({
    message: expect.stringContaining('as process 4'),
    hints: [expect.stringMatching(/may be damaged.*taskkill .*PID 4/)],
  }));

test.each([
  [true, 'patch.ps1 may still be running on win-a, so it must not get pods yet'],
  [false, undefined],
])('uncordon of a host whose Lease has running: %s', (running, refusal) => {
  const node = { name: 'win-a', unschedulable: true, annotations: {}, labels: {} };
  const undo = [{ kind: 'maintenance', title: 'patch.ps1', flags: [], running }];
  const snapshot = { parts: { leases: { value: [{ name: 'oc-windows-win-a', record: { undo } }] } } };
  const state = { node, snapshot, host: { name: 'win-a', node }, operator: { contract: {} } };
  expect(changesOf(cordonAction(false).steps, state as never)[0]?.refusal?.message).toBe(refusal);
});
