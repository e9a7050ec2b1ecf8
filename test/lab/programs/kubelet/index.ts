import { parseFlags, peekFlag } from '../flags.ts';
import { connectToServices, type Context, type Program } from '../program.ts';
import { ensureServingCertificate, logIn, startingAccess } from './credentials.ts';
import { register, renewLease, reportStatus, runtimeIsUp } from './node.ts';
import { syncShims } from './pods.ts';
import { KUBELET_FLAGS, readSettings } from './settings.ts';

export const kubelet: Program = {
  logFile: ({ args }) => peekFlag(args, 'log-file'),
  async run(context) {
    if (context.release.refusesFlags) throw new Error('failed to run Kubelet: unrecognized feature gate: SCTPSupport');
    const flags = parseFlags(context.args, KUBELET_FLAGS);
    const service = connectToServices(context, flags.has('windows-service'));
    context.log.info(`Kubelet version ${context.release.kubernetes}`);
    const settings = readSettings(context, flags);
    const access = startingAccess(context, flags);
    checkHost(context);
    service.reportRunning();

    const api = await logIn(context, flags, settings, access);
    const node = await register(context, api, settings);
    context.log.info(`Successfully registered node ${settings.nodeName}`);
    await Promise.all([
      renewLease(context, api, node),
      reportStatus(context, api, settings),
      syncShims(context, api, settings),
      ensureServingCertificate(context, flags, settings, api),
    ]);
  },
};

function checkHost(context: Context): void {
  const { computer, pid } = context;
  if (!computer.containersFeature) throw new Error('failed to run Kubelet: the Containers feature is not installed');
  if (!runtimeIsUp(context)) {
    throw new Error(
      'failed to run Kubelet: open //./pipe/containerd-containerd: The system cannot find the file specified.',
    );
  }
  if (computer.processes.working('kubelet').some(({ info }) => info.pid !== pid)) {
    throw new Error('listen tcp 0.0.0.0:10250: bind: Only one usage of each socket address is normally permitted.');
  }
}
