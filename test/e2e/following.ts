import { expect } from 'vitest';
import type { Lab } from '../lab/index.ts';
import { openTerminal } from '../lab/terminal.ts';
import { waitFor } from '../lab/wait.ts';
import { plugin, TRUST } from './harness.ts';

/** Types a command in a terminal, and agrees to its plan. Gives what the screen then shows. */
async function typeAndAgree(lab: Lab, command: string) {
  const { tmux, type, screen } = await openTerminal(lab);
  await type('-l', `${command}; echo "ended with $?"`);
  await type('Enter');
  let answered = false;
  const code = await waitFor(
    `${command} to end`,
    async () => {
      const shown = await screen();
      if (!answered && /Go ahead\?/.test(shown)) answered = Boolean(await type('y', 'Enter'));
      return /^ended with (\d+)/m.exec(shown)?.[1];
    },
    { timeoutMs: 240_000, pollMs: 500 },
  );
  const shown = await screen();
  await tmux('kill-server');
  expect(code, shown).toBe('0');
  return shown;
}

/** Runs `diagnose`, types its first fix as printed, and expects a clean bill from `diagnose` afterwards. */
export async function followFirstFix(lab: Lab, id: string) {
  const { stdout } = await plugin(lab, `diagnose ${TRUST}`);
  const [, first] = /\[([a-z]+\/[a-z-]+)\]/.exec(stdout) ?? [];
  const [, fix = ''] = /Fix: (.*)/.exec(stdout) ?? [];
  expect([first, fix], stdout).toEqual([id, expect.stringMatching(/^oc (?!windows diagnose)/)]);

  const shown = await typeAndAgree(lab, fix);

  await lab.settle();
  const after = await plugin(lab, `diagnose ${TRUST} --fail-on warning`);
  expect(after.code, `${fix}\n${shown}\n${after.stdout}`).toBe(0);
  expect(after.stdout).not.toContain(`[${id}]`);
  expect(lab.losses).toEqual([]);
  return { fix, shown };
}
