import { parseFlags, peekFlag } from './flags.ts';
import { connectToServices, type Program } from './program.ts';
import { untilStopped } from './waiting.ts';

export const csiProxy: Program = {
  logFile: ({ args }) => peekFlag(args, 'log_file'),

  async run(context) {
    const flags = parseFlags(context.args, {
      optional: ['log_file', 'v'],
      switches: ['logtostderr', 'windows-service'],
    });
    connectToServices(context, flags.has('windows-service')).reportRunning();
    context.log.info('Starting CSI-Proxy Server');
    await untilStopped(context);
  },
};
