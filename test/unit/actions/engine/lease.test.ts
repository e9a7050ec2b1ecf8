import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HeldLease } from '../../../../src/lib/actions/engine/lease.ts';
import { ApiError } from '../../../../src/lib/cluster/client/api-error.ts';
import { parseHostLease } from '../../../../src/lib/fleet/parse/lease.ts';
import { MemoryApi } from './memory-api.ts';

const { signal } = new AbortController();
const cordon = { kind: 'cordoned-node', node: 'win-a' };
let api: MemoryApi;

beforeEach(() => {
  vi.useFakeTimers();
  api = new MemoryApi();
});
afterEach(() => void vi.useRealTimers());

const take = (command = 'reboot') => HeldLease.take(api, 'wmco', { name: 'win-a' }, command, signal);
const stored = () => parseHostLease(api.leases.get('oc-windows-win-a'), api.now());

/** The monotonic clock and the timers stand still. */
function closeLaptop(ms) {
  api.sleptMs += ms;
  vi.setSystemTime(Date.now() + ms);
}

async function goOffline(ms) {
  const { network } = api;
  api.network = () => Promise.reject(new ApiError(0, 'no answer'));
  await vi.advanceTimersByTimeAsync(ms);
  api.network = network;
}

const waysToExpire = {
  'a sleep': () => closeLaptop(60_000),
  'an outage': () => goOffline(60_000),
  'an outage with the clock set back': () => {
    vi.setSystemTime(Date.now() - 3_600_000);
    return goOffline(60_000);
  },
};

test('a live run keeps its Lease, and a second run is told who holds it', async () => {
  const lease = await take();
  await lease.announce('Drain win-a', signal);
  await vi.advanceTimersByTimeAsync(300_000);
  await expect(take()).rejects.toMatchObject({
    message: `${lease.holder} has been running reboot on win-a for 5m`,
    hints: expect.arrayContaining(['It is at: Drain win-a']),
  });
  await lease.release();
  expect(api.leases.size).toBe(0);
});

test('of two runs that start together, one gets the Lease', async () => {
  const results = await Promise.allSettled([take(), take()]);
  expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test.each(Object.entries(waysToExpire))(
  'after %s, a Lease that nobody took is renewed before use',
  async (_, expire) => {
    const lease = await take();
    await expire();
    expect(lease.heldUntil()).toBeLessThan(performance.now());
    await lease.confirm(signal);
    expect(stored().abandoned).toBe(false);
    expect(lease.heldUntil()).toBeGreaterThan(performance.now());
  },
);

test.each(Object.entries(waysToExpire))('after %s, a run whose Lease was taken changes nothing', async (_, expire) => {
  const first = await take();
  await first.withSignal(signal).remember(cordon);
  await expire();
  const second = await take('repair');
  expect(second.record).toMatchObject({ undo: [cordon], superseded: [first.token] });
  await expect(first.confirm(signal)).rejects.toThrow('has taken it over');
  expect(first.lost.aborted).toBe(true);
  await expect(first.withSignal(signal).forget(cordon)).rejects.toThrow('lost the Lease');
  await expect(first.release()).rejects.toThrow('lost the Lease');
  expect(stored().record).toEqual(second.record);
});

test('a Lease that a successor has ended is not made again', async () => {
  const first = await take();
  closeLaptop(60_000);
  await (await take()).release();
  await expect(first.confirm(signal)).rejects.toThrow('ended or deleted');
  expect(api.leases.size).toBe(0);
});

test('earlier runs stay listed until they have been fenced', async () => {
  const tokens = [];
  for (let run = 0; run < 2; run++) {
    tokens.push((await take()).token);
    closeLaptop(60_000);
  }
  const last = await take();
  expect(stored().record.superseded).toEqual(tokens);
  await last.withSignal(signal).markFenced();
  expect(stored().record.superseded).toBeUndefined();
});

test.each(['create', 'replace'])('a %s whose reply is lost, and which is sent again, counts once', async (lost) => {
  api.loseReplyTo(lost);
  const lease = await take();
  await lease.withSignal(signal).remember(cordon);
  expect(stored().record).toMatchObject({ token: lease.token, undo: [cordon] });
  expect(lease.predecessor).toBeUndefined();
});

test('a slow reply does not make the Lease seem to last longer, and extending it does', async () => {
  const lease = await take();
  const msLeft = () => ({ believed: lease.heldUntil() - performance.now(), real: stored().expiresAt - api.now() });
  api.network = async (_, serve) => {
    const reply = serve();
    vi.advanceTimersByTime(7000);
    return reply;
  };
  await lease.renew(signal);
  const before = msLeft();
  await lease.extend(signal);
  const after = msLeft();
  expect(before.believed).toBeLessThan(before.real);
  expect(after.believed).toBeLessThan(after.real);
  expect(after.believed).toBeGreaterThan(before.real);
});

test('with something left to undo, the Lease stays for the next run to take at once', async () => {
  const lease = await take();
  await lease.withSignal(signal).remember(cordon);
  await lease.release();
  expect((await take('repair')).undo).toEqual([cordon]);
});

test('an expired Lease of a later format is left as it is', async () => {
  (await take()).abandon();
  api.leases.get('oc-windows-win-a').metadata.annotations['oc-windows/record'] = '{"version":2}';
  await vi.advanceTimersByTimeAsync(60_000);
  await expect(take()).rejects.toThrow('a form that this plugin cannot read');
});

test('a Lease that is handed back still names the run that left things to undo', async () => {
  const first = await take('maintain');
  await first.withSignal(signal).remember(cordon);
  await first.release('Run patch.ps1');
  const second = await take('cordon');
  await second.announce('Cordon Node win-a', signal);
  await second.handBack();
  expect(stored()).toMatchObject({
    abandoned: true,
    record: { command: 'maintain', change: 'Run patch.ps1', undo: [cordon] },
  });
});

test('a second run is told that a host which waits for its turn is locked', async () => {
  const run = { id: 'a', user: 'u', startedAt: 0, total: 5, done: 1, failed: [], working: ['win-b'], waiting: 3 };
  await HeldLease.take(api, 'wmco', { name: 'win-a' }, 'maintain', signal, () => run);
  await expect(take()).rejects.toMatchObject({
    hints: expect.arrayContaining([expect.stringContaining('waiting for its turn, and is locked')]),
  });
});
