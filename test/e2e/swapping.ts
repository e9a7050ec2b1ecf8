import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Lab } from '../lab/index.ts';
import { waitFor } from '../lab/wait.ts';
import { GO, happenings, payloadOf, succeeds } from './harness.ts';

export const PUSH = `payload push win-a kubelet.exe --payload mine ${GO}`;

/** Makes the payload that `PUSH` sends. */
export async function buildKubelet(lab: Lab, change: (program: Buffer) => Buffer): Promise<Buffer> {
  await succeeds(lab, 'payload fetch --to mine');
  const build = change(payloadOf(lab, 'kubelet.exe').content);
  writeFileSync(join(lab.laptop.home, 'mine/kube-node/kubelet.exe'), build);
  return build;
}

export const kubeletStops = (lab: Lab) =>
  happenings(lab, 'win-a', 'service-stopped').filter(({ service }) => service === 'kubelet').length;

export async function expectUpByItself(lab: Lab) {
  const host = lab.host('win-a');
  await waitFor('the script to end', () => host.wmi.count === 0);
  expect(host.services.list().filter(({ state }) => state !== 'Running')).toEqual([]);
}
