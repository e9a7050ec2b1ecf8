import type { Release } from '../release/releases.ts';
import type { Computer } from '../windows/computer.ts';
import type { ServiceLink } from '../windows/process.ts';
import type { Log } from './log.ts';

export interface Context {
  computer: Computer;
  program: string;
  pid: number;
  args: string[];
  /** The release that the program's file was built for. */
  release: Release;
  log: Log;
  /** Aborts when the program is stopped or killed. */
  signal: AbortSignal;
  service: ServiceLink | undefined;
}

export interface Program {
  /** Opened before anything is checked, so that the log can say why the program refused to start. */
  logFile?(context: Context): string | undefined;
  /** To throw is to log the message and exit. */
  run(context: Context): Promise<void>;
}

/** Ends a program with a code other than 1. */
export class Exit extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Answers the service manager. A program without its service flag never does, which Windows reports as 1053. */
export function connectToServices({ service }: Context, hasServiceFlag: boolean): ServiceLink {
  if (!hasServiceFlag) throw new Error('not told to run as a Windows service');
  if (!service) throw new Error('The service process could not connect to the service controller.');
  service.connect();
  return service;
}
