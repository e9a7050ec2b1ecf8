import * as v from 'valibot';
import { logFolder } from '../../fleet/desired/host-layout.ts';
import type { NewService } from '../../fleet/desired/services.ts';
import { explanationSchema } from '../../fleet/model/host-facts.ts';
import { changing, type Remote, runScript } from './script.ts';

/** How long a service may take to stop before its process is ended. Windows itself allows about as long. */
export const stopSeconds = 20;
export const startSeconds = 60;

export const failureSchema = v.object({ name: v.string(), code: v.number() });

export type StartFailure = v.InferOutput<typeof failureSchema>;

export interface StartOptions {
  /** Services to create or correct first. */
  define?: readonly NewService[];
  keepGoing?: boolean;
}

/** Gives the services whose process had to be ended. */
export async function stopServices(
  remote: Remote,
  stop: readonly string[],
  remove: readonly string[] = [],
): Promise<string[]> {
  const script = { ...changing, name: 'stop-services', reply: v.object({ ended: v.array(v.string()) }) };
  return (await runScript(remote, script, { stop, remove, seconds: stopSeconds })).ended;
}

export async function startServices(
  remote: Remote,
  start: readonly string[],
  options: StartOptions = {},
): Promise<StartFailure[]> {
  const reply = v.object({ failed: v.array(failureSchema) });
  const script = { ...changing, name: 'start-services', restores: true, reply };
  return (await runScript(remote, script, { ...options, start, seconds: startSeconds })).failed;
}

/** Gives the services that are still not running after `seconds`. */
export async function awaitServices(remote: Remote, services: readonly string[], seconds: number): Promise<string[]> {
  const reply = v.object({ notRunning: v.array(v.string()) });
  const script = { name: 'await-services', reply, timeoutMs: (seconds + 60) * 1000, changesHost: false };
  return (await runScript(remote, script, { services, seconds })).notRunning;
}

export const explanationsSchema = v.object({
  explanations: v.array(explanationSchema),
  kubeletVersion: v.nullable(v.string()),
});

export type Explanations = v.InferOutput<typeof explanationsSchema>;

export function withLogFolders(names: readonly string[]): { name: string; logFolder: string }[] {
  return names.map((name) => ({ name, logFolder: logFolder(name) }));
}

export function explainServices(remote: Remote, names: readonly string[]): Promise<Explanations> {
  const script = { name: 'explain-services', reply: explanationsSchema, timeoutMs: 60_000, changesHost: false };
  return runScript(remote, script, { services: withLogFolders(names) });
}
