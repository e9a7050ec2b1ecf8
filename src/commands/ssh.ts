import { Args, Flags } from '@oclif/core';
import { paceFlags } from '../lib/cli/change-flags.ts';
import { ClusterCommand } from '../lib/cli/cluster-command.ts';
import type { Context } from '../lib/cli/context.ts';
import { hostFlags } from '../lib/cli/host-flags.ts';
import { chooseHost, chooseHosts, choosesNothing, nameThenRest, selectionFlags } from '../lib/cli/selection.ts';
import { UsageError } from '../lib/errors.ts';

export default class Ssh extends ClusterCommand {
  static override summary = 'Open PowerShell on a host, or run one command';
  static override description =
    'A command that is one argument is PowerShell code. Several are a program and its arguments. It exits with the remote status. With --all, -l or --machineset it runs on each host, and labels every line.';
  static override examples = [
    '<%= config.bin %> ssh win-a',
    "<%= config.bin %> ssh win-a -- 'Get-Service kube*'",
    '<%= config.bin %> ssh --all -- hostname.exe',
    '<%= config.bin %> ssh --stdio win-a',
  ];
  static override usage = 'ssh [NAME] [flags] [-- COMMAND...]';
  static override args = {
    name: Args.string({ description: 'A host, and then what to run, after --', multiple: true }),
  };
  static override flags = {
    ...selectionFlags,
    ...hostFlags,
    parallel: paceFlags.parallel,
    tty: Flags.boolean({ char: 't', summary: 'Give the command a terminal' }),
    stdio: Flags.boolean({ summary: "Join stdin and stdout to the host's SSH port, as a ProxyCommand of OpenSSH" }),
  };

  protected async execute(context: Context): Promise<number> {
    const { args, flags } = await this.parse(Ssh);
    const { withRun } = await import('../lib/cli/change-hosts.ts');
    const { proxyToHost, runOnHost, runOnHosts } = await import('../lib/cli/ssh.ts');
    const [[name], words] = nameThenRest(flags, args.name);
    const many = !choosesNothing(flags);
    if (flags.stdio && (many || words.length > 0)) throw new UsageError('--stdio takes one NAME, and no command');
    if (many && words.length === 0)
      throw new UsageError('several hosts need a command', { hints: ['Put it after --.'] });
    return withRun(context, flags, async (run) => {
      if (many) return runOnHosts(run, await chooseHosts(context, run.snapshot, flags), words, flags.parallel);
      const host = await chooseHost(context, run.snapshot, name);
      return flags.stdio ? proxyToHost(run, host) : runOnHost(run, host, words, flags.tty);
    });
  }
}
