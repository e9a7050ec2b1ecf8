import type { Computer } from '../computer.ts';
import type { RunResult } from '../host.ts';

export function shutdown(computer: Computer, args: string[]): RunResult {
  const flags = args.map((arg) => arg.toLowerCase().replace(/^-/, '/'));
  const seconds = flags.includes('/t') ? Number(flags[flags.indexOf('/t') + 1]) : 30;
  if (!Number.isInteger(seconds) || flags.includes('/r') === flags.includes('/s')) {
    return { code: 1, stdout: 'Usage: shutdown [/s | /r] [/f] [/t xxx] [/d [p|u:]xx:yy [/c "comment"]]\n', stderr: '' };
  }
  if (flags.includes('/r')) computer.scheduleReboot(seconds * 1000);
  else computer.schedulePowerOff(seconds * 1000);
  return { code: 0, stdout: '', stderr: '' };
}
