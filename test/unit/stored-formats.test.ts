import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { parse } from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { Checkpoint } from '../../src/lib/actions/engine/checkpoint.ts';
import { readOffline } from '../../src/lib/bundle/offline.ts';
import { readTurnClaims } from '../../src/lib/cluster/resources/turn-claims.ts';
import { parseRotation } from '../../src/lib/fleet/keys/rotation.ts';
import { finishingCommand, parseRecord } from '../../src/lib/fleet/model/host-lease.ts';
import { taskRecordSchema } from '../../src/lib/fleet/model/host-task.ts';
import { parsePause } from '../../src/lib/fleet/model/pause.ts';
import { RememberedKeys } from '../../src/lib/host/keys/remembered-keys.ts';

const folder = mkdtempSync(join(tmpdir(), 'formats-'));
afterAll(() => rmSync(folder, { recursive: true }));

// These are version 1 as it was first written. They must go on being read: add to them, and never edit them.
const RECORD = {
  version: 1,
  host: 'win-a',
  command: 'reconfigure',
  change: 'Stop kubelet',
  process: { computer: 'abc', pid: 7 },
  undo: [
    { kind: 'ignored-machine', machine: 'win-a', uid: '1' },
    { kind: 'stopped-operator' },
    { kind: 'paused-health-check', healthCheck: 'windows', nodeWasReady: true },
    { kind: 'cordoned-node', node: 'win-a' },
    {
      kind: 'stopped-services',
      services: ['kubelet'],
      nodeWasReady: true,
      bootTime: 1,
      upgrade: { from: '1', to: '2', daemonCommand: 'wicd' },
    },
  ],
};
const PAUSE = {
  version: 1,
  holders: ['oc-windows-win-a'],
  since: 1,
  replicas: 1,
  operator: { version: '4.0.0+a', image: 'wmco' },
};
const ROTATION = '{"version":1,"newKey":"ssh-ed25519 AAAAC3Nz+/==","oldKeys":["ecdsa-sha2-nistp256 AAAAE2Vj"]}';
const BUNDLE = {
  'manifest.json': '{"kind":"oc-windows-bundle","version":1}',
  'cluster/nodes.json': '{"now":5,"value":[{"metadata":{"name":"win-a"}}]}',
  'cluster/machines.json': '{"error":"forbidden","notServed":false}',
  'cluster/reports.json': '{"value":{"win-a":{"failure":{"kind":"unreachable","message":"no","hints":[]}}}}',
  'summary.txt': '',
};

async function readArchive(entries: Record<string, string>, edit = (tar: Buffer) => tar) {
  const archive = pack();
  for (const [name, content] of Object.entries(entries)) archive.entry({ name }, content);
  archive.finalize();
  writeFileSync(join(folder, 'bundle'), gzipSync(edit(await buffer(archive))));
  return readOffline(join(folder, 'bundle'), () => undefined);
}

test("version 1 of a Lease's record and of a pause is read whole, and a later one is not guessed at", () => {
  expect(parseRecord(JSON.stringify(RECORD))).toEqual(RECORD);
  expect(parsePause({ annotations: { 'oc-windows/pause': JSON.stringify(PAUSE) } } as never)).toEqual(PAUSE);
  expect(parseRecord(JSON.stringify({ ...RECORD, version: 2 }))).toBeUndefined();
});

test('version 1 of a change of key is read whole, and a later one is not guessed at', () => {
  expect(parseRotation(ROTATION)).toEqual(JSON.parse(ROTATION));
  expect(parseRotation(ROTATION.replace('"version":1', '"version":2'))).toBeUndefined();
});

test('version 1 of an accepted host key is read', async () => {
  mkdirSync(join(folder, 'known-hosts/v1'), { recursive: true });
  writeFileSync(
    join(folder, 'known-hosts/v1/c0cac31f773a3da0479fb8978461398c.json'),
    '{"version":1,"identity":"machine 1","type":"ssh-ed25519","base64":"AAAA"}',
  );
  expect(await new RememberedKeys(folder).read('machine 1')).toEqual({ type: 'ssh-ed25519', base64: 'AAAA' });
});

test('version 1 of a bundle is read', async () => {
  expect(await readArchive(BUNDLE)).toMatchObject({
    now: 5,
    nodes: [{ metadata: { name: 'win-a' } }],
    parts: {
      machines: { error: { message: 'forbidden' } },
      reports: { value: { 'win-a': { failure: { kind: 'unreachable' } } } },
    },
  });
});

test.each([
  [{ '../../etc/passwd': '' }, 'leads out of the archive'],
  [{ 'C:\\Windows\\x': '' }, 'leads out of the archive'],
  [{ 'manifest.json': '{"kind":"oc-windows-bundle","version":2}' }, 'needs a newer plugin'],
  [{ 'cluster/reports.json': '{"value":{"win-a":{"facts":7}}}' }, 'cluster/reports.json is missing or damaged'],
])('a bundle with %j is refused: %s', async (entries, message) => {
  await expect(readArchive({ ...BUNDLE, ...entries })).rejects.toThrow(message);
});

test('a file past the limit is refused by its header, before it is read', async () => {
  const claimGigabyte = (tar: Buffer) => {
    tar.write('10000000000', 124);
    tar.fill(' ', 148, 156);
    tar.write(
      `${tar
        .subarray(0, 512)
        .reduce((sum, byte) => sum + byte)
        .toString(8)
        .padStart(6, '0')}\0`,
      148,
    );
    return tar;
  };
  await expect(readArchive(BUNDLE, claimGigabyte)).rejects.toThrow('past the limits: 256 MiB a file');
});

test("version 1 of a join's record is read whole, and names the command that finishes it", () => {
  const stored = {
    ...RECORD,
    errand: { command: 'configure', username: 'CORP\\sql' },
    undo: [{ kind: 'cordoned-node', node: 'win-a', joining: true }],
  };
  const record = parseRecord(JSON.stringify(stored));
  expect(record).toEqual(stored);
  expect(finishingCommand('10.0.0.1', record)).toMatch(/ configure 10.0.0.1 --username 'CORP\\sql'$/);
});

test("version 1 of a rolling run's record says which hosts are done, until it is 12 hours old", async () => {
  const record = {
    version: 1,
    command: 'reboot always',
    changedAt: 0,
    done: ['oc-windows-win-a'],
    bootTimes: { 'oc-windows-win-b': 7 },
  };
  const metadata = {
    name: 'oc-windows.rollout.6545df84cf35',
    annotations: { 'oc-windows/rollout': JSON.stringify(record) },
  };
  const hosts = ['win-a', 'win-b'].map((name) => ({ name, source: 'machine' }));
  const progressAfter = async (hours: number) => {
    const api = { now: () => hours * 3_600_000, list: async () => [{ metadata }], withSignal: () => api };
    const checkpoint = await Checkpoint.open(api, 'wmco', { command: 'reboot always', hosts, selection: '{}' });
    return hosts.map((host) => [checkpoint.isDone(host), checkpoint.bootOf(host)?.bootTime]).flat();
  };
  expect(await progressAfter(11)).toEqual([true, undefined, false, 7]);
  expect(await progressAfter(13)).toEqual([false, undefined, false, undefined]);
});

test("version 1 of a Lease's record is read whole with its fence, its hold on OLM and its boot id", () => {
  const stored = {
    ...RECORD,
    token: '0123456789abcdef',
    superseded: ['fedcba9876543210'],
    undo: [
      { kind: 'ignored-machine', machine: 'win-a', uid: '1', unqueued: true },
      { kind: 'held-upgrade', condition: 'windows-machine-config-operator.v10.17.1' },
      { kind: 'stopped-services', services: [], nodeWasReady: true, bootTime: 1, bootId: '42' },
    ],
  };
  expect(parseRecord(JSON.stringify(stored))).toEqual(stored);
});

test('version 1 of the turn claims is read from the Lease that all runs share', async () => {
  const annotations = { 'oc-windows/turns': '{"version":1,"claims":{"oc-windows-win-a":"node-a"}}' };
  const metadata = { name: 'oc-windows.turns', uid: '1', resourceVersion: '7', annotations };
  const api = { get: async (path) => (path.endsWith('/wmco/leases/oc-windows.turns') ? { metadata } : undefined) };
  expect(await readTurnClaims(api, 'wmco')).toEqual({
    claims: { 'oc-windows-win-a': 'node-a' },
    stored: { uid: '1', resourceVersion: '7' },
  });
});

test("version 1 of a rolling run's record is read with its boot ids", async () => {
  const annotations = {
    'oc-windows/rollout':
      '{"version":1,"command":"reboot always","changedAt":0,"done":[],"bootTimes":{"oc-windows-win-b":7},"bootIds":{"oc-windows-win-b":"42"}}',
  };
  const metadata = { name: 'oc-windows.rollout.6545df84cf35', annotations };
  const hosts = ['win-a', 'win-b'].map((name) => ({ name, source: 'machine' }));
  const api = { now: () => 0, list: async () => [{ metadata }], withSignal: () => api };
  const checkpoint = await Checkpoint.open(api, 'wmco', { command: 'reboot always', hosts, selection: '{}' });
  expect(checkpoint.bootOf(hosts[1])).toEqual({ bootTime: 7, bootId: '42' });
});

test("version 1 of a Lease's record with maintenance and progress, and of a host's task, is read whole", () => {
  const record = {
    ...RECORD,
    undo: [
      {
        kind: 'maintenance',
        title: 'a.ps1',
        flags: ['--script', 'a.ps1'],
        nodeWasReady: true,
        running: false,
        failure: 'no',
      },
    ],
    run: {
      id: '1',
      user: 'ana',
      startedAt: 1,
      total: 4,
      done: 1,
      failed: ['b'],
      working: ['c'],
      waiting: 1,
      secondsLeft: 9,
    },
  };
  const task = {
    version: 1,
    id: 'ab',
    kind: 'script',
    work: 'cd',
    title: 'a.ps1',
    startedAt: 1,
    bootTime: 2,
    bootId: '3',
    knownErrors: [],
    checkedAt: null,
  };
  expect(parseRecord(JSON.stringify(record))).toEqual(record);
  expect(parse(taskRecordSchema, task)).toEqual(task);
});
