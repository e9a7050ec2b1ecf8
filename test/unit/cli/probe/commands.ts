import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Args, Flags } from '@oclif/core';
import { ClusterCommand } from '../../../../src/lib/cli/cluster-command.ts';
import type { Context } from '../../../../src/lib/cli/context.ts';
import { dryRunFlag, durationFlag } from '../../../../src/lib/cli/flags.ts';
import { CannotLookError } from '../../../../src/lib/errors.ts';

class Echo extends ClusterCommand {
  static override examples = ['<%= config.bin %> echo win-a'];
  static override args = { name: Args.string() };
  static override flags = {
    output: Flags.string({ char: 'o', options: ['json', 'yaml'] }),
    timeout: durationFlag({ default: 600_000 }),
    evict: Flags.boolean({ default: true }),
    'dry-run': dryRunFlag(),
  };

  protected async execute({ terminal }: Context) {
    const { args, flags } = await this.parse(Echo);
    terminal.printData({ ...args, ...flags }, 'json');
  }
}

class Fail extends ClusterCommand {
  static override args = { how: Args.string({ required: true }) };

  protected async execute({ signal, terminal }: Context) {
    const { how } = (await this.parse(Fail)).args;
    if (how === 'explained') throw new CannotLookError('no \u001B[2Jway', { hints: ['first\nsecond'] });
    if (how === 'thrown') throw new TypeError('a bug\nwith a second line');
    void Promise.reject(new TypeError('a stray bug'));
    await once(signal, 'abort');
    terminal.note('cleaned up');
  }
}

class Wait extends ClusterCommand {
  static override flags = { stuck: Flags.boolean() };

  protected async execute({ signal, terminal }: Context) {
    const { flags } = await this.parse(Wait);
    setInterval(() => undefined, 1000);
    terminal.note('waiting');
    await once(signal, 'abort');
    await (flags.stuck ? new Promise(() => undefined) : setImmediate());
    terminal.note('cleaned up');
    signal.throwIfAborted();
  }
}

class Flood extends ClusterCommand {
  protected async execute({ signal, terminal }: Context) {
    for (let line = 0; line < 500; line++) {
      terminal.print('x'.repeat(9999));
      await setImmediate();
      signal.throwIfAborted();
    }
    terminal.note('finished');
  }
}

class Change extends Flood {
  static override flags = { 'dry-run': dryRunFlag() };
}

export const COMMANDS = { echo: Echo, fail: Fail, wait: Wait, 'flood:look': Flood, 'flood:change': Change };
