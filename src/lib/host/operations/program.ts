import * as v from 'valibot';
import { type Reach, runScript } from './script.ts';

const reply = v.object({ code: v.number(), output: v.array(v.string()) });

export type ProgramResult = v.InferOutput<typeof reply>;

export function runProgram(reach: Reach, program: string, args: readonly string[]): Promise<ProgramResult> {
  const script = { name: 'run-program', reply, timeoutMs: 600_000, changesHost: true };
  return runScript(reach, script, { program, arguments: args });
}
