import Completion from './commands/completion.ts';
import Configure from './commands/configure.ts';
import Cordon from './commands/cordon.ts';
import Cp from './commands/cp.ts';
import Deconfigure from './commands/deconfigure.ts';
import Diagnose from './commands/diagnose.ts';
import Drain from './commands/drain.ts';
import Gather from './commands/gather.ts';
import Logs from './commands/logs.ts';
import Machineset from './commands/machineset.ts';
import PayloadFetch from './commands/payload/fetch.ts';
import PayloadList from './commands/payload/list.ts';
import PayloadPush from './commands/payload/push.ts';
import PayloadVerify from './commands/payload/verify.ts';
import PortForward from './commands/port-forward.ts';
import Preflight from './commands/preflight.ts';
import Reboot from './commands/reboot.ts';
import Reconfigure from './commands/reconfigure.ts';
import Repair from './commands/repair.ts';
import Restart from './commands/restart.ts';
import Ssh from './commands/ssh.ts';
import Status from './commands/status.ts';
import Uncordon from './commands/uncordon.ts';
import Version from './commands/version.ts';
import type { Commands } from './lib/cli/dispatch.ts';

/** Every command by its id, in which a colon stands for a space. Each loads its own work only when it runs. */
export const COMMANDS: Commands = {
  completion: Completion,
  configure: Configure,
  cordon: Cordon,
  cp: Cp,
  deconfigure: Deconfigure,
  diagnose: Diagnose,
  drain: Drain,
  gather: Gather,
  logs: Logs,
  machineset: Machineset,
  'payload:fetch': PayloadFetch,
  'payload:list': PayloadList,
  'payload:push': PayloadPush,
  'payload:verify': PayloadVerify,
  'port-forward': PortForward,
  preflight: Preflight,
  reboot: Reboot,
  reconfigure: Reconfigure,
  repair: Repair,
  restart: Restart,
  ssh: Ssh,
  status: Status,
  uncordon: Uncordon,
  version: Version,
};
