import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildIfNeeded } from '../../scripts/project.js';
import { projectRoot } from '../lab/tools.ts';

const home = mkdtempSync(join(tmpdir(), 'no-cluster-'));
beforeAll(buildIfNeeded);
afterAll(() => rmSync(home, { recursive: true }));

/** Runs a line that starts with `oc windows` or `kubectl windows`, as a shell would. */
function run(line: string, env: object) {
  const plugin = [process.execPath, join(projectRoot, 'bin/oc-windows.js')];
  return spawnSync('bash', ['-c', line.replace(/^\w+ windows/, '"$0" "$1"'), ...plugin], {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
}

test('with no kubeconfig it does not try localhost:8080', () => {
  const { status, stdout, stderr } = run('oc windows status', { KUBECONFIG: '' });
  expect({ status, stdout, stderr }).toEqual({
    status: 3,
    stdout: '',
    stderr: expect.stringMatching(/^error: .*kubeconfig/),
  });
  expect(stderr).not.toContain('8080');
});

test('every example in the help and the docs is a command line that the plugin takes', () => {
  const { commands } = JSON.parse(readFileSync(join(projectRoot, 'oclif.manifest.json'), 'utf8'));
  expect(Object.values(commands).filter(({ examples }) => !examples?.length)).toEqual([]);
  const pages = [
    'README.md',
    ...readdirSync(join(projectRoot, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const examples = new Set(
    pages.flatMap(
      (page) => readFileSync(join(projectRoot, page), 'utf8').match(/(?<=^|`)(oc|kubectl) windows [^`|#\n]+/gm) ?? [],
    ),
  );
  expect(examples.size).toBeGreaterThan(50);
  for (const example of examples) {
    // With no kubeconfig, a command line that has been understood fails only for that, or for a file that is not there.
    const { stderr } = run(example, { KUBECONFIG: 'absent' });
    expect(stderr, example).toMatch(/^$|kubeconfig|cannot (read|run) (the key )?\S+: no such file/);
  }
});
