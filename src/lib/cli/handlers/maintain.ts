import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { maintain } from '../../actions/maintain.ts';
import type { RebootMode, Work } from '../../actions/planning/maintenance.ts';
import type { Visit } from '../../actions/steps/maintenance/state.ts';
import type { Context } from '../../cluster/context.ts';
import { UsageError } from '../../errors.ts';
import { updateFilter } from '../../fleet/model/windows-update.ts';
import type { DrainOptions } from '../../fleet/rules/drain.ts';
import { pluginCommand } from '../../invocation.ts';
import { changeHosts, type Flags } from './change-hosts.ts';
import { readScript } from './script-input.ts';

export interface WorkFlags {
  script?: string;
  'windows-update'?: boolean;
  kb?: string[];
  'exclude-kb'?: string[];
  category?: string[];
}

export async function maintainHosts(
  context: Context,
  flags: Flags & WorkFlags & { reboot: RebootMode },
  drain: DrainOptions,
): Promise<void> {
  const work = await readWork(flags, context.signal);
  const visits = new Map<string, Visit>();
  const action = maintain({ work, drain, reboot: flags.reboot, startOver: flags['start-over'] ?? false }, visits);
  await changeHosts(context, flags, action, {
    more: (name) => ({ output: visits.get(name)?.output ?? [], installed: visits.get(name)?.installed ?? [] }),
  });
}

export async function readWork(flags: WorkFlags & { reboot?: RebootMode }, signal: AbortSignal): Promise<Work> {
  const { script: path, 'windows-update': updates, kb = [], category = [], reboot = 'if-needed' } = flags;
  const { 'exclude-kb': excluded = [] } = flags;
  const again = reboot === 'if-needed' ? [] : ['--reboot', reboot];
  if (!updates && kb.length + excluded.length + category.length > 0)
    throw new UsageError('--kb, --exclude-kb and --category need --windows-update');
  if (updates && path !== undefined)
    throw new UsageError('--script and --windows-update cannot be given together', {
      hints: ['Run one, and then the other.'],
    });
  if (updates) {
    const filter = updateFilter(kb, category, excluded);
    const narrowing = Object.entries({ '--kb': kb, '--exclude-kb': excluded, '--category': category }).flatMap(
      ([flag, words]) => words.flatMap((word) => [flag, word]),
    );
    return {
      filter,
      key: keyOf(JSON.stringify(filter)),
      title: 'Windows Update',
      flags: ['--windows-update', ...narrowing, ...again],
    };
  }
  if (path === undefined)
    throw new UsageError('say what to do, with --script FILE or --windows-update', {
      hints: [`To reboot and nothing else: ${pluginCommand('reboot', '--help')}`],
    });
  const script = await readScript(path, signal);
  // git gives the same script other line ends on another computer.
  const key = keyOf(script.replaceAll('\r\n', '\n').trimEnd());
  return { script, key, title: path === '-' ? 'the script' : basename(path), flags: ['--script', path, ...again] };
}

function keyOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
