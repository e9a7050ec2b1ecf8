import { quoteFor, userShell } from './shell-quoting.ts';

export type Client = 'oc' | 'kubectl';

let client: Client = 'oc';

/** The launcher calls this once, so that help and suggestions name the program that was typed. */
export function setClient(typed: Client): void {
  client = typed;
}

export function pluginName(): string {
  return `${client} windows`;
}

/** A command of this plugin, safe to paste into the user's shell. */
export function pluginCommand(...args: string[]): string {
  return clientCommand('windows', ...args);
}

/** Whether a text is a command of this plugin, and one of these if any are named. */
export function isPluginCommand(text: string | null, ...commands: string[]): boolean {
  const [program, plugin, command = ''] = text?.split(' ') ?? [];
  return `${program} ${plugin}` === pluginName() && (commands.length === 0 || commands.includes(command));
}

/** Whether a text is one of these commands of oc or kubectl itself. */
export function isClientCommand(text: string | null, ...commands: string[]): boolean {
  const [program, command = ''] = text?.split(' ') ?? [];
  return program === client && commands.includes(command);
}

/** A command of oc or kubectl itself, safe to paste into the user's shell. */
export function clientCommand(...args: string[]): string {
  return shellCommand(client, ...args);
}

export function certificateCommand(verb: 'approve' | 'deny', ...csrs: string[]): string {
  return clientCommand(...(client === 'oc' ? ['adm'] : []), 'certificate', verb, ...csrs);
}

export function patchConfigMapCommand(name: string, namespace: string, data: Record<string, string | null>): string {
  return clientCommand('patch', 'configmap', name, '-n', namespace, '--type=merge', '-p', JSON.stringify({ data }));
}

export function shellCommand(program: string, ...args: string[]): string {
  const shell = userShell(process.platform, process.env);
  return [program, ...args.map((word) => quoteFor(shell, word))].join(' ');
}
