import { rotateKey } from '../../actions/rotate-key.ts';
import type { Context } from '../../cluster/context.ts';
import { asClusterKey } from '../../fleet/keys/new-key.ts';
import { operatorRefusal } from '../../fleet/keys/private-key.ts';
import { readIdentity } from '../../host/keys/identity.ts';
import { pluginCommand } from '../../invocation.ts';
import { runnerOptions } from '../flags/change.ts';
import { conclude } from '../output/result-view.ts';
import { type Flags, withCluster } from './change-hosts.ts';

type RotationFlags = Flags & { 'replace-machines'?: boolean; 'template-has-key'?: boolean };

export async function moveToKey(context: Context, file: string, flags: RotationFlags): Promise<void> {
  const { terminal } = context;
  const { output, 'dry-run': dryRun } = flags;
  const given = await readIdentity(file, 'NEW_KEY');
  const request = {
    newKey: asClusterKey(given),
    identity: flags.identity === undefined ? undefined : await readIdentity(flags.identity),
    replaceMachines: flags['replace-machines'] ?? false,
    templateHasKey: flags['template-has-key'] ?? false,
  };
  const flaw = operatorRefusal(given.bytes);
  if (flaw) terminal.note(`The operator could not read ${file}, as ${flaw}. The same key is used in OpenSSH's format.`);
  const { cluster, hosts } = await withCluster(context, flags, (context) =>
    rotateKey(context, request, runnerOptions(flags)),
  );
  // In text, the Secret's plan and its error already name each host.
  const ending = { command: 'rotate-key', done: 'rotated', dryRun, output, cluster, left: [] };
  await conclude(terminal, { ...ending, hosts: output ? hosts : [] });
  if (cluster?.changes.some(({ id, state }) => id === 'accept-replacements' && state === 'done'))
    terminal.note(
      `The operator replaces the Machines by itself. To follow that: ${pluginCommand('status', '--watch')}`,
    );
}
