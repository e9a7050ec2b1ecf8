import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Lab } from '../lab/index.ts';
import type { Update } from '../lab/windows/updates.ts';
import { happenings } from './harness.ts';

const SECURITY = '0fa1201d-4330-4fa8-8ae9-b877473b6441';
export const OTHER = 'cd5ffd1e-e932-4e3a-bf74-18bf0b1bbd83';

export const update = (kb: string, more: Partial<Update> = {}): Update => ({
  kb,
  title: `Update (KB${kb})`,
  category: SECURITY,
  ...more,
});

/** Saves a script on the laptop. It counts its runs on each host, and then does `rest`. */
export function saveScript(lab: Lab, rest = '', name = 'patch.ps1'): string {
  const path = join(lab.laptop.home, name);
  writeFileSync(path, `Add-Content -LiteralPath 'C:\\ProgramData\\runs.txt' -Value run\n${rest}\n`);
  return path;
}

export function runsOn(lab: Lab, name: string): number {
  const file = lab.host(name).path('C:\\ProgramData\\runs.txt');
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n').length : 0;
}

/** A line of PowerShell that waits until `release` is called for its host. */
export const AWAIT_RELEASE = "while (-not (Test-Path 'C:\\ProgramData\\go')) { Start-Sleep -Milliseconds 100 }";
export const release = (lab: Lab, name: string) => writeFileSync(lab.host(name).path('C:\\ProgramData\\go'), '');

export const RUN_SCRIPT = 'maintain win-a --script';
export const UPDATE = 'maintain win-a --windows-update';

/** Gives those two commands their work, and any command its whole line. Only the script needs a reboot. */
export function arrangeWork(lab: Lab, command: string): string {
  if (command === UPDATE) lab.host('win-a').updates.offered = [update('5000001')];
  return command === RUN_SCRIPT ? `${command} ${saveScript(lab, 'exit 3010')}` : command;
}

export function expectWorkDoneOnce(lab: Lab, command: string): void {
  if (command === UPDATE) expect(happenings(lab, 'win-a', 'update-installing')).toHaveLength(1);
  if (command === RUN_SCRIPT) expect([runsOn(lab, 'win-a'), happenings(lab, 'win-a', 'reboot').length]).toEqual([1, 1]);
}
