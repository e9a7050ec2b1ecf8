import { readKubeconfig } from './api/kubeconfig.ts';
import { parseFlags } from './flags.ts';
import { connectToServices, type Program } from './program.ts';
import { untilStopped } from './waiting.ts';

export const cloudNodeManager: Program = {
  async run(context) {
    const flags = parseFlags(context.args, {
      required: ['node-name', 'kubeconfig'],
      switches: ['windows-service', 'wait-routes'],
    });
    const service = connectToServices(context, flags.has('windows-service'));
    readKubeconfig(context.computer.disk, flags.get('kubeconfig'));
    service.reportRunning();
    await untilStopped(context);
  },
};
