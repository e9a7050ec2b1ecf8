import type { Computer } from '../windows/computer.ts';
import type { HostProcess } from '../windows/process.ts';
import { cloudNodeManager } from './cloud-node-manager.ts';
import { containerd, shim } from './containerd.ts';
import { csiProxy } from './csi-proxy.ts';
import type { Fault } from './executable.ts';
import { exporter } from './exporter.ts';
import { kubeProxy } from './kube-proxy.ts';
import { kubelet } from './kubelet/index.ts';
import { logRunner } from './log-runner.ts';
import { Log } from './log.ts';
import { overlay } from './overlay.ts';
import { type Context, Exit, type Program } from './program.ts';
import { untilStopped } from './waiting.ts';
import { wicd } from './wicd/index.ts';

import { wmcb } from './wmcb.ts';

const PROGRAMS: Record<string, Program> = {
  'azure-cloud-node-manager': cloudNodeManager,
  containerd,
  'containerd-shim-runhcs-v1': shim,
  'csi-proxy': csiProxy,
  'hybrid-overlay-node': overlay,
  'kube-log-runner': logRunner,
  'kube-proxy': kubeProxy,
  'hybrid-overlay': overlay,
  wmcb,
  kubelet,
  'windows-instance-config-daemon': wicd,
  windows_exporter: exporter,
};

/** The CNI plugins and the credential provider are only ever looked for. */
const NOT_MODELLED: Program = { run: () => Promise.reject(new Error('the lab does not model running this program')) };

/** Acts as the program that a process was started from, and resolves with its exit code. */
export async function play(computer: Computer, own: HostProcess, stderr?: (text: string) => void): Promise<number> {
  const { info, build, signal, service } = own;
  const log = new Log(info.pid, stderr);
  const context: Context = { computer, ...info, ...build, log, signal, service };
  const program = PROGRAMS[build.program] ?? NOT_MODELLED;
  try {
    const logFile = program.logFile?.(context);
    if (logFile) log.open(computer.disk, logFile);
    if (build.program === 'kubelet' && info.args[0] === '--version')
      log.raw(`Kubernetes ${build.release.kubernetes}\n`);
    else await (build.fault ? misbehave(context, build.fault) : program.run(context));
    return 0;
  } catch (error) {
    if (signal.aborted) return 0;
    log.error((error as Error).message);
    return error instanceof Exit ? error.code : 1;
  }
}

async function misbehave(context: Context, fault: Fault): Promise<void> {
  if (fault !== 'no-start') context.service?.connect();
  if (fault !== 'idle') throw new Exit(2, 'panic: runtime error: invalid memory address or nil pointer dereference');
  context.service?.reportRunning();
  await untilStopped(context);
}
