import { Flags } from '@oclif/core';
import { wholeNode } from '../lib/actions/planning/goal.ts';
import { drainOptions, nodeChangeFlags } from '../lib/cli/flags/change.ts';
import { asksForJob, jobFlags } from '../lib/cli/flags/job.ts';
import { payloadFlag } from '../lib/cli/flags/values.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { columnFlag, inventoryFlag, namesArg } from '../lib/cli/selection/hosts.ts';

export default class Configure extends ClusterCommand {
  static override summary = 'Take a Machine or a server of your own to a Ready node';
  static override description =
    'Does all that the operator does, and leaves the node as the operator would have. A server that the cluster does not know yet needs --username, or a file that lists it. Run again, it goes on from what it finds.';
  static override examples = [
    '<%= config.bin %> configure win-a',
    '<%= config.bin %> configure win-a --dry-run',
    '<%= config.bin %> configure 10.0.1.5 10.0.1.6 --username Administrator',
    '<%= config.bin %> configure -f inventory.ini --yes --accept-new-host-keys',
  ];
  static override args = { name: namesArg };
  static override flags = {
    ...nodeChangeFlags,
    ...jobFlags,
    payload: payloadFlag,
    filename: inventoryFlag,
    column: columnFlag,
    'skip-preflight': Flags.boolean({ summary: 'Go ahead although a preflight check has found an error' }),
  };

  protected async execute({ context, args, flags }: Input<typeof Configure>): Promise<void> {
    if (asksForJob(flags)) {
      const { printJob } = await import('../lib/cli/job/print.ts');
      return printJob(
        context,
        'configure',
        { argv: this.argv, flags: Configure.flags },
        { ...flags, names: args.name },
      );
    }
    const { convergeHosts } = await import('../lib/cli/handlers/change-hosts.ts');
    const { chooseOrPropose } = await import('../lib/cli/selection/new-hosts.ts');
    const goal = { ...wholeNode, join: true, drain: drainOptions(flags) };
    await convergeHosts(context, { ...flags, names: args.name }, ['configure', 'configured'], goal, (run, choice) =>
      chooseOrPropose(run, choice, flags),
    );
  }
}
