import { Flags } from '@oclif/core';
import { drainOptions, nodeChangeFlags, startOverFlag } from '../lib/cli/flags/change.ts';
import { asksForJob, jobFlags } from '../lib/cli/flags/job.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { namesArg } from '../lib/cli/selection/hosts.ts';

export default class Reboot extends ClusterCommand {
  static override summary = 'Drain, reboot, wait and uncordon, one host after another';
  static override description =
    "The reboot is proved by Windows' boot counter. Run again after an interruption, it does not reboot a host twice.";
  static override examples = ['<%= config.bin %> reboot win-a', '<%= config.bin %> reboot --all --if-pending --yes'];
  static override args = { name: namesArg };
  static override flags = {
    ...nodeChangeFlags,
    ...jobFlags,
    'if-pending': Flags.boolean({ summary: 'Only the hosts that Windows or WICD has left waiting for a reboot' }),
    'start-over': startOverFlag,
  };

  protected async execute({ context, args, flags }: Input<typeof Reboot>): Promise<void> {
    if (asksForJob(flags)) {
      const { printJob } = await import('../lib/cli/job/print.ts');
      return printJob(context, 'reboot', { argv: this.argv, flags: Reboot.flags }, { ...flags, names: args.name });
    }
    const { convergeHosts } = await import('../lib/cli/handlers/change-hosts.ts');
    await convergeHosts(context, { ...flags, names: args.name }, ['reboot', 'rebooted'], {
      reboot: flags['if-pending'] ? 'if-pending' : 'always',
      drain: drainOptions(flags),
    });
  }
}
