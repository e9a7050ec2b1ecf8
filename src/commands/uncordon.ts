import { changeFlags } from '../lib/cli/change-flags.ts';
import { ClusterCommand } from '../lib/cli/cluster-command.ts';
import type { Context } from '../lib/cli/context.ts';
import { namesArg, selectionFlags } from '../lib/cli/selection.ts';

export default class Uncordon extends ClusterCommand {
  static override summary = 'Mark a node schedulable';
  static override description = 'As kubectl does, by any name of the host. It keeps the metrics Endpoints right.';
  static override examples = ['<%= config.bin %> uncordon win-a', '<%= config.bin %> uncordon -l pool=build'];
  static override args = { name: namesArg };
  static override flags = { ...selectionFlags, ...changeFlags };

  protected async execute(context: Context): Promise<void> {
    const { args, flags } = await this.parse(Uncordon);
    const { changeScheduling } = await import('../lib/cli/scheduling.ts');
    const { cordonAction } = await import('../lib/actions/scheduling.ts');
    await changeScheduling(context, { ...flags, names: args.name }, (say) => cordonAction(false, say));
  }
}
