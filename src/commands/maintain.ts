import { Flags } from '@oclif/core';
import { drainOptions, nodeChangeFlags, startOverFlag, timeoutFlag } from '../lib/cli/flags/change.ts';
import { asksForJob, jobFlags } from '../lib/cli/flags/job.ts';
import { listFlag } from '../lib/cli/flags/values.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { namesArg } from '../lib/cli/selection/hosts.ts';

export default class Maintain extends ClusterCommand {
  static override summary = 'Drain, run a script or Windows Update, reboot, check and uncordon, one host after another';
  static override description =
    'The first failure stops the rollout, and leaves that node cordoned. Run again with the same script or filters, it skips the hosts that are done.';
  static override examples = [
    '<%= config.bin %> maintain --all --windows-update --dry-run',
    '<%= config.bin %> maintain --all --windows-update --category security --max-unavailable 2',
    '<%= config.bin %> maintain win-a win-b --script patch.ps1 --reboot always',
  ];
  static override args = { name: namesArg };
  static override flags = {
    ...nodeChangeFlags,
    ...jobFlags,
    timeout: timeoutFlag(4 * 3_600_000),
    script: Flags.string({
      helpValue: 'FILE',
      summary: 'PowerShell to run on each host, as SYSTEM. Exit 3010 asks for a reboot. - is stdin',
    }),
    'windows-update': Flags.boolean({ summary: "Install what Windows Update or the host's WSUS offers" }),
    kb: listFlag({ helpValue: 'KB,...', summary: 'Only these updates, such as KB5012637' }),
    'exclude-kb': listFlag({ helpValue: 'KB,...', summary: 'Never these updates' }),
    category: listFlag({ helpValue: 'NAME,...', summary: 'Only updates of these kinds, such as security or critical' }),
    reboot: Flags.option({
      options: ['always', 'if-needed', 'never'] as const,
      default: 'if-needed',
      summary: 'When to reboot a host after the work',
    })(),
    'start-over': { ...startOverFlag, summary: 'Do it again on the hosts that an earlier run has done' },
  };

  protected async execute({ context, args, flags }: Input<typeof Maintain>): Promise<void> {
    if (asksForJob(flags)) {
      const { printJob } = await import('../lib/cli/job/print.ts');
      return printJob(context, 'maintain', { argv: this.argv, flags: Maintain.flags }, { ...flags, names: args.name });
    }
    const { maintainHosts } = await import('../lib/cli/handlers/maintain.ts');
    await maintainHosts(context, { ...flags, names: args.name }, drainOptions(flags));
  }
}
