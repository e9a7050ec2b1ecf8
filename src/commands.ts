import Configure from './commands/configure.ts';
import Cordon from './commands/cordon.ts';
import Deconfigure from './commands/deconfigure.ts';
import Drain from './commands/drain.ts';
import PayloadFetch from './commands/payload/fetch.ts';
import PayloadList from './commands/payload/list.ts';
import PayloadPush from './commands/payload/push.ts';
import PayloadVerify from './commands/payload/verify.ts';
import Reboot from './commands/reboot.ts';
import Reconfigure from './commands/reconfigure.ts';
import Repair from './commands/repair.ts';
import Restart from './commands/restart.ts';
import Status from './commands/status.ts';
import Uncordon from './commands/uncordon.ts';
import type { Commands } from './lib/cli/dispatch.ts';

/** Every command by its id, in which a colon stands for a space. Each loads its own work only when it runs. */
export const COMMANDS: Commands = {
  'configure': Configure,
  'cordon': Cordon,
  'deconfigure': Deconfigure,
  'drain': Drain,
  'payload:fetch': PayloadFetch,
  'payload:list': PayloadList,
  'payload:push': PayloadPush,
  'payload:verify': PayloadVerify,
  'reboot': Reboot,
  'reconfigure': Reconfigure,
  'repair': Repair,
  'restart': Restart,
  'status': Status,
  'uncordon': Uncordon,
};
