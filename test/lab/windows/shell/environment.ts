import type { Computer } from '../computer.ts';

/** The variables of a new SSH session. */
export function sessionEnvironment(computer: Computer): Record<string, string> {
  const temp = 'C:\\Windows\\Temp';
  return {
    COMPUTERNAME: computer.netbiosName,
    ComSpec: 'C:\\Windows\\system32\\cmd.exe',
    OS: 'Windows_NT',
    PROCESSOR_ARCHITECTURE: 'AMD64',
    ProgramData: 'C:\\ProgramData',
    ProgramFiles: 'C:\\Program Files',
    SystemDrive: 'C:',
    SystemRoot: 'C:\\Windows',
    TEMP: temp,
    TMP: temp,
    USERNAME: computer.options.user,
    USERPROFILE: computer.home,
    windir: 'C:\\Windows',
    ...computer.environment,
  };
}
