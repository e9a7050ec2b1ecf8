import { changing, type Remote, runScript } from './script.ts';

/** Returns once no script of the runs with these tokens is changing the host, or ever will. */
export async function revokeTokens(remote: Remote, tokens: readonly string[]): Promise<void> {
  await runScript(remote, { ...changing, name: 'revoke', restores: true }, { tokens });
}

/** A look takes no lock, so it might see a swap half way that has outlived its connection. */
export function awaitOtherScripts(remote: Remote): Promise<void> {
  return revokeTokens(remote, []);
}

export function isHostBusy({ message }: Error): boolean {
  return message.includes('an earlier script is still changing this host');
}
