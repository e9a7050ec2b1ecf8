import type { Command, Config } from '@oclif/core';
import { shells } from './completion-script.ts';

/** What kubectl's completion is told after the candidates. */
const directives = { files: ':0', noFiles: ':4' };
const takesHosts =
  /^(status|diagnose|preflight|configure|reconfigure|repair|restart|drain|cordon|uncordon|reboot|deconfigure|ssh|port-forward|logs|gather|payload:(verify|push))$/;
const services = [
  'containerd',
  'kubelet',
  'hybrid-overlay-node',
  'kube-proxy',
  'csi-proxy',
  'windows_exporter',
  'windows-instance-config-daemon',
];

/** Answers `kubectl_complete-windows`. The last word is the one being typed. Commands and flags come from the manifest. */
export async function complete(words: readonly string[], config: Config): Promise<string> {
  const typed = words.at(-1) ?? '';
  const before = words.slice(0, -1);
  const command = config.findCommand(before.slice(0, 2).join(':')) ?? config.findCommand(before[0] ?? '');
  const candidates = command
    ? await forCommand(command, before.slice(command.id.split(':').length), typed)
    : commandsBelow(before.join(':'), config);
  const lines = candidates?.filter((candidate) => candidate.toLowerCase().startsWith(typed.toLowerCase())) ?? [];
  return [...lines, candidates ? directives.noFiles : directives.files].join('\n');
}

function commandsBelow(topic: string, { commands, topics }: Config): string[] {
  const all = [
    ...topics.map(({ name, description }) => [name, description]),
    ...commands.map(({ id, summary }) => [id, summary]),
  ];
  const prefix = topic === '' ? '' : `${topic}:`;
  const own = all.flatMap(([id = '', summary]) =>
    id.startsWith(prefix) && !id.slice(prefix.length).includes(':')
      ? [[id.slice(prefix.length), summary] as const]
      : [],
  );
  return [...new Map(own)].map(([name, summary]) => `${name}\t${summary}`).sort();
}

/** Undefined where a file's name is wanted. */
async function forCommand(
  { id, flags }: Command.Loadable,
  before: readonly string[],
  typed: string,
): Promise<string[] | undefined> {
  const flagOf = (word = ''): Command.Flag.Cached | undefined =>
    Object.values(flags).find(({ name, char }) => word === `--${name}` || word === `-${char}`);
  const takesValue = (word?: string): boolean =>
    flagOf(word)?.type === 'option' && !['--dry-run', '-v', '--v'].includes(word ?? '');
  const [, joined] = /^(--?[\w-]+)=/.exec(typed) ?? [];
  const flag = flagOf(joined ?? (takesValue(before.at(-1)) ? before.at(-1) : undefined));
  if (flag?.type === 'option') {
    const prefix = /^.*[=,]/.exec(typed)?.[0] ?? '';

    return (await valuesOf(id, flag))?.map((value) => `${prefix}${value}`);
  }
  if (typed.startsWith('-'))
    return Object.values(flags)
      .filter(({ hidden }) => !hidden)
      .map(({ name, summary }) => `--${name}\t${summary}`)
      .sort();
  const positional = before.filter((word, index) => !word.startsWith('-') && !takesValue(before[index - 1]));
  if (id === 'completion') return [...shells];
  if (!takesHosts.test(id)) return id === 'cp' ? undefined : [];
  if (positional.length > 0 && id === 'restart') return services;
  if (positional.length > 0 && id === 'logs')
    return [...(await import('../../fleet/desired/host-layout.ts')).logSources.keys()];
  if (positional.length > 0 && ['ssh', 'port-forward', 'payload:push'].includes(id)) return [];
  return (await (await import('./complete-hosts.ts')).hostNames(before)).filter((name) => !positional.includes(name));
}

async function valuesOf(id: string, flag: Command.Flag.Cached & { type: 'option' }): Promise<string[] | undefined> {
  const helpValue = String(flag.helpValue);
  if (flag.name === 'only' && id === 'repair') {
    const { remedies } = await import('../../checks/remedies.ts');
    return [...Object.keys(remedies), ...Object.values(remedies).flat()];
  }
  if (flag.name === 'only') {
    const { diagnosisIds, groupOf } = await import('../../checks/catalog.ts');
    return [...new Set(diagnosisIds.map(groupOf)), ...diagnosisIds];
  }
  if (/FILE|DIR|KEY|PATH/.test(helpValue)) return undefined;
  return [...(flag.options ?? helpValue.split('|').filter((value) => /^[a-z]+$/.test(value)))];
}
