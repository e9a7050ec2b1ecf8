import { fileURLToPath } from 'node:url';
import { runAndExit } from './lib/cli/dispatch.ts';
import { type Client, setClient } from './lib/invocation.ts';

/** Runs the plugin as `oc windows` or `kubectl windows`. */
export function main(client: Client): Promise<never> {
  setClient(client);
  const root = fileURLToPath(new URL('..', import.meta.url));
  return runAndExit(root, async () => (await import('./commands.ts')).COMMANDS);
}
