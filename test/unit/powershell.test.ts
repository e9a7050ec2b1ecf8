import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ensureTools, projectRoot } from '../lab/tools.ts';

const payload = join(projectRoot, 'payload');

async function problemsIn(folder: string): Promise<string[]> {
  const args = ['-NoProfile', '-File', join(projectRoot, 'scripts/check-powershell.ps1'), folder];
  const env = {
    ...process.env,
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
  };
  return execFileSync(join(await ensureTools(), 'pwsh'), args, { env })
    .toString()
    .split('\n')
    .filter(Boolean);
}

test('the host scripts are ASCII, and use nothing that Windows PowerShell 5.1 lacks', async () => {
  const files = readdirSync(payload, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ps1'));
  expect(files.filter((name) => readFileSync(join(payload, name)).some((byte) => byte > 127))).toEqual([]);
  expect(await problemsIn(payload)).toEqual([]);
});

test('the check notices each thing that only PowerShell 7 has', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ps-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const lines = [
    '$a ?? 1',
    '${a}?.b',
    'a && b',
    '$a ? 1 : 2',
    'ConvertFrom-Json -AsHashtable',
    'Join-Path a b c',
    'Test-Json x',
    'sc query',
    '$IsWindows',
    '[IO.File]::Move($a, $b, $true)',
    '"`e"',
  ];
  writeFileSync(join(folder, 'new.ps1'), lines.join('\n'));
  const flagged = new Set((await problemsIn(folder)).map((problem) => Number(/:(\d+):/.exec(problem)?.[1])));
  expect(lines.filter((_, index) => !flagged.has(index + 1))).toEqual([]);
});
