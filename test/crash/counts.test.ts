import { expect, test } from 'vitest';
import { strikeAt, WALKS } from '../e2e/crash-walk.ts';
import { GO, succeeds, useLab } from '../e2e/harness.ts';
import { arrangeWork } from '../e2e/maintaining.ts';

const load = useLab();

test.each(WALKS)(
  '$command in $scenario under $release has $changes changes',
  async ({ command, changes, ...options }) => {
    const lab = await load(options);
    const { reached } = strikeAt(lab, Infinity, () => undefined);
    await succeeds(lab, `${arrangeWork(lab, command)} ${GO}`);
    expect(reached).toHaveLength(changes);
  },
);
