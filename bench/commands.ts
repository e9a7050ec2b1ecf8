import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '../test/lab/index.ts';
import { seconds, type Trial } from './measure.ts';

export async function run(lab: Lab, line: string, env: Record<string, string> = {}, input = ''): Promise<string> {
  const { code, stdout, stderr } = await lab.run(line.split(' '), { env, input });
  if (code !== 0) throw new Error(`${line} exited ${code}: ${stderr}`);
  return stdout;
}

export const timed =
  (lab: Lab, line: string, env: Record<string, string> = {}, input = ''): Trial =>
  () =>
    seconds(() => run(lab, line, env, input));

/** The plugin's peak resident memory, in MB, as it reports it when it exits. */
export async function peakMemory(lab: Lab, line: string, env: Record<string, string> = {}): Promise<number> {
  const [hook, report] = [join(lab.laptop.home, 'peak.cjs'), join(lab.laptop.home, 'peak')];
  writeFileSync(
    hook,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(report)}, String(process.resourceUsage().maxRSS)))`,
  );
  await run(lab, line, { ...env, NODE_OPTIONS: `--require ${hook}` });
  return (Number(readFileSync(report, 'utf8')) * 1024) / 1e6;
}
