import { join } from 'node:path';
import { type Commands, loadConfig, runAndExit } from './lib/cli/dispatch.ts';
import { type Client, setClient } from './lib/invocation.ts';

const root = join(import.meta.dirname, '..');

export async function loadCommands(): Promise<Commands> {
  return (await import('./commands.ts')).COMMANDS;
}

/** Runs the plugin as `oc windows` or `kubectl windows`. */
export function main(client: Client): Promise<never> {
  setClient(client);
  return runAndExit(root, loadCommands);
}

/** For the build: loads what most commands need, so that it gets into the code cache. */
export async function warmUp(): Promise<void> {
  const [{ parse }, config, { PluginHelp }] = await Promise.all([
    import('yaml'),
    loadConfig(root),
    import('./lib/cli/help.ts'),
    loadCommands(),
    import('./lib/cli/status.ts'),
  ]);
  parse('users:\n- name: "a"\n  user: {}\n');
  await Object.assign(new PluginHelp(config), { log: () => undefined }).showHelp([]);
}
