import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../lab/tools.ts';
import { waitFor } from '../lab/wait.ts';

/** Every process of the demo inherits its TMPDIR or has it on its command line. */
function startDemo() {
  const folder = mkdtempSync(join(tmpdir(), 'demo-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const child = spawn('npm', ['run', 'demo'], {
    cwd: projectRoot,
    env: { ...process.env, TMPDIR: folder },
    detached: true,
  });
  const demo = {
    child,
    output: '',
    processes: () =>
      execFileSync('ps', ['axeww'])
        .toString()
        .split('\n')
        .filter((line) => line.includes(folder)),
    labs: () => readdirSync(folder).filter((name) => name.startsWith('oc-windows-lab-')),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (demo.output += chunk));
  return demo;
}

test('the demo ends with win-a Ready, and leaves nothing behind', async () => {
  const demo = startDemo();
  expect(await once(demo.child, 'close')).toEqual([0, null]);
  expect(demo.output.split('$ oc windows').at(-1)).toMatch(/^win-a +Ready/m);
  await expect.poll(() => [demo.processes(), demo.labs()], { timeout: 30_000 }).toEqual([[], []]);
});

test('Ctrl-C in the middle of the demo leaves nothing behind', async () => {
  const demo = startDemo();
  await waitFor('the copy', () => demo.output.includes('to the host: done'), { timeoutMs: 120_000 });
  expect(demo.processes().length).toBeGreaterThan(5);
  process.kill(-demo.child.pid!, 'SIGINT');
  await once(demo.child, 'close');
  await expect.poll(() => [demo.processes(), demo.labs()], { timeout: 30_000 }).toEqual([[], []]);
});
