import { Flags } from '@oclif/core';
import { failOnFlag } from '../lib/cli/flags/fail-on.ts';
import { lookFlags } from '../lib/cli/flags/host.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { outputFlag } from '../lib/cli/output/formats.ts';
import { columnFlag, inventoryFlag, namesArg } from '../lib/cli/selection/hosts.ts';

export default class Preflight extends ClusterCommand {
  static override summary = 'Check that a server and the cluster are fit for it to join, or the nodes for an upgrade';
  static override description =
    'Changes nothing, and gives the remedy for each failure. Exits 1 if it finds an error. configure makes the same checks first. With --upgrade it says whether the Windows nodes, all of them unless you name some, will come through an upgrade of the cluster or the operator.';
  static override examples = [
    '<%= config.bin %> preflight win-a',
    '<%= config.bin %> preflight 10.0.1.5 --username Administrator',
    '<%= config.bin %> preflight -f servers.csv',
    '<%= config.bin %> preflight -f export.csv --column "DNS Name" --username Administrator',
    '<%= config.bin %> preflight --upgrade',
    '<%= config.bin %> preflight --upgrade --to 4.18',
  ];
  static override args = { name: namesArg };
  static override flags = {
    ...lookFlags,
    filename: inventoryFlag,
    column: columnFlag,
    upgrade: Flags.boolean({
      summary: 'Check what would block an upgrade of the nodes',
      // It must log in as the operator will, to hosts that have joined.
      exclusive: ['filename', 'username'],
    }),
    to: Flags.string({
      helpValue: 'VERSION',
      summary: 'The OpenShift version that --upgrade checks for, such as 4.18. The next one unless given',
      dependsOn: ['upgrade'],
    }),
    output: outputFlag('wide'),
    'fail-on': failOnFlag(),
  };

  protected async execute({ context, args, flags }: Input<typeof Preflight>): Promise<number | void> {
    if (flags.upgrade) {
      const { preflightUpgrade } = await import('../lib/cli/handlers/preflight-upgrade.ts');
      return preflightUpgrade(context, { ...flags, names: args.name });
    }
    const { preflight } = await import('../lib/cli/handlers/diagnose.ts');
    return preflight(context, { ...flags, names: args.name });
  }
}
