import { Flags } from '@oclif/core';
import { wholeNode } from '../lib/actions/planning/goal.ts';
import { drainOptions, nodeChangeFlags, startOverFlag } from '../lib/cli/flags/change.ts';
import { asksForJob, jobFlags } from '../lib/cli/flags/job.ts';
import { payloadFlag } from '../lib/cli/flags/values.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { namesArg } from '../lib/cli/selection/hosts.ts';

export default class Reconfigure extends ClusterCommand {
  static override summary = 'Bring a node to what the operator wants now, upgrades included';
  static override description =
    'Changes only what differs. It drains only if a service that pods need must stop, and puts the old files back if the new ones do not start.';
  static override examples = [
    '<%= config.bin %> reconfigure win-a',
    '<%= config.bin %> reconfigure --all --max-unavailable 2 --delete-emptydir-data',
    '<%= config.bin %> reconfigure win-a --clean',
  ];
  static override args = { name: namesArg };
  static override flags = {
    ...nodeChangeFlags,
    ...jobFlags,
    payload: payloadFlag,
    clean: Flags.boolean({ summary: "Take the node apart and build it again, as the operator's upgrade does" }),
    'start-over': startOverFlag,
  };

  protected async execute({ context, args, flags }: Input<typeof Reconfigure>): Promise<void> {
    if (asksForJob(flags)) {
      const { printJob } = await import('../lib/cli/job/print.ts');
      return printJob(
        context,
        'reconfigure',
        { argv: this.argv, flags: Reconfigure.flags },
        { ...flags, names: args.name },
      );
    }
    const { convergeHosts } = await import('../lib/cli/handlers/change-hosts.ts');
    const goal = { ...wholeNode, clean: flags.clean, drain: drainOptions(flags) };
    await convergeHosts(context, { ...flags, names: args.name }, ['reconfigure', 'reconfigured'], goal);
  }
}
