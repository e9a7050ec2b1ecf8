import { parseArgs } from 'node:util';
import { platforms } from './cluster/platforms.ts';
import type { LabOptions } from './options.ts';
import { releases } from './release/index.ts';
import { scenarios } from './scenarios/index.ts';
import { withLab } from './session.ts';

const CHOICES = {
  scenario: Object.keys(scenarios),
  release: Object.keys(releases),
  platform: Object.keys(platforms),
  shell: ['cmd', 'powershell'],
};
const USAGE =
  'usage: npm run lab -- [--list] [--scenario NAME] [--release R] [--platform P] [--shell S] [--proxy] [--mirrors] [-- COMMAND...]';

function readArguments(): { options: LabOptions; list: boolean; command: string[] } {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { scenario: text, release: text, platform: text, shell: text, proxy: flag, mirrors: flag, list: flag },
  });
  for (const [name, choices] of Object.entries(CHOICES)) {
    const value = values[name as keyof typeof CHOICES];
    if (value !== undefined && !choices.includes(value))
      throw new Error(`--${name} takes ${choices.join(', ')}, not "${value}"`);
  }
  const { list = false, ...options } = values;
  return { options: { scenario: 'healthy', ...options } as LabOptions, list, command: positionals };
}

try {
  const { options, list, command } = readArguments();
  if (list) for (const [name, { about }] of Object.entries(scenarios)) console.log(`${name.padEnd(20)} ${about}`);
  else await withLab(options, (attach) => attach(command.length > 0 ? command : [process.env.SHELL ?? 'bash']));
} catch (error) {
  console.error(`lab: ${(error as Error).message}\n${USAGE}`);
  process.exitCode = 2;
}
