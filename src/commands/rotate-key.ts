import { Args, Flags } from '@oclif/core';
import { changeFlags, paceFlags } from '../lib/cli/flags/change.ts';
import { hostFlags } from '../lib/cli/flags/host.ts';
import { durationFlag } from '../lib/cli/flags/values.ts';
import { ClusterCommand, type Input } from '../lib/cli/framework/cluster-command.ts';
import { UsageError } from '../lib/errors.ts';

export default class RotateKey extends ClusterCommand {
  static override summary = 'Move the cluster and its hosts to a new SSH key';
  static override description =
    'Adds the key to every BYOH host, logs in with it, changes the secret, and removes the old key. The operator then replaces every Windows Machine. Run again after an interruption, it finishes the job.';
  static override examples = [
    '<%= config.bin %> rotate-key ./new-key --replace-machines --dry-run',
    '<%= config.bin %> rotate-key ./new-key --replace-machines --template-has-key',
  ];
  static override args = {
    new_key: Args.string({ description: 'The file of the new private key, with no passphrase', required: true }),
  };
  // The login must be the operator's own, so there is no --username or --address.
  static override flags = {
    'replace-machines': Flags.boolean({ summary: 'Let the operator delete and replace the Machines in the plan' }),
    'template-has-key': Flags.boolean({
      summary: "On vSphere and Nutanix: each Windows MachineSet's template has the new public key",
    }),
    ...changeFlags,
    timeout: durationFlag({ summary: 'How long the whole change may take. 0 is for ever', default: 30 * 60_000 }),
    parallel: paceFlags.parallel,
    identity: { ...hostFlags.identity, summary: "A private key file to try on hosts that refuse the cluster's" },
    via: hostFlags.via,
    jump: hostFlags.jump,
    'ssh-config': hostFlags['ssh-config'],
    'accept-new-host-keys': hostFlags['accept-new-host-keys'],
  };

  /** Any other error would quote the argument, and so put the key in a log. */
  override async run(): Promise<number> {
    if (this.argv.some((word) => /PRIVATE KEY-----/.test(word)))
      throw new UsageError('the command line has a private key in it', { hints: ['Give the path of its file.'] });
    return super.run();
  }

  protected async execute({ context, args, flags }: Input<typeof RotateKey>): Promise<void> {
    const { moveToKey } = await import('../lib/cli/handlers/rotate-key.ts');
    await moveToKey(context, args.new_key, flags);
  }
}
