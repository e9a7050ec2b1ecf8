import type { Context } from '../../cluster/context.ts';
import { readServiceNetwork } from '../../cluster/host-inputs.ts';
import { attempt } from '../../cluster/snapshot.ts';
import { PluginError } from '../../errors.ts';
import { isForNetwork, networkScriptLimit, networkScriptTarget } from '../../fleet/desired/files/network-script.ts';
import { isReady } from '../../fleet/model/hosts.ts';
import { isComplete } from '../../fleet/model/node-state.ts';
import type { Host, Operator } from '../../fleet/model/objects.ts';
import type { Snapshot } from '../../fleet/model/snapshot.ts';
import type { Access } from '../../host/access.ts';
import { readHostFile } from '../../host/ssh/read-file.ts';
import { pluginCommand } from '../../invocation.ts';

/** WICD runs the script as SYSTEM, so one node's copy is checked against another's where there is one. */
const copiesCompared = 2;
const mostTried = 4;

export interface SourceContext extends Context {
  operator: Operator;
  snapshot: Snapshot;
  access: Access;
  options: { payload?: string };
}

/** The network script is the same on every node of one operator version. A borrowed one is never cached. */
export async function borrowNetworkScript(context: SourceContext): Promise<Buffer> {
  const { operator, snapshot } = context;
  const serviceNetwork = await readServiceNetwork(context.api);
  const donors = snapshot.fleet.hosts.filter((host) => host.node && isReady(host.node) && isComplete(host, operator));
  const copies: { donor: string; content: Buffer }[] = [];
  const failures: string[] = [];
  for (const host of donors.slice(0, mostTried)) {
    if (copies.length === copiesCompared) break;
    const { value: content, error } = await attempt(readCopy(context, host, serviceNetwork));
    context.signal.throwIfAborted();
    if (error) failures.push(`From ${host.name}: ${error.message}`, ...error.hints.map((hint) => `  ${hint}`));
    else copies.push({ donor: host.name, content });
  }
  const [first] = copies;
  const names = copies.map(({ donor }) => donor).join(' and ');
  if (!first) throw noCopy(donors.length > 0 ? failures : [`No Ready node is at version ${operator.version}.`]);
  if (copies.some(({ content }) => !content.equals(first.content))) throw noCopy([`The copies on ${names} differ.`]);
  context.terminal.warn(`the operator is not running, so ${networkScriptTarget} is taken from ${names}`);
  return first.content;
}

async function readCopy(context: SourceContext, host: Host, serviceNetwork: string): Promise<Buffer> {
  const { signal } = context;
  const session = await context.access.logInToBystander(host, signal);
  try {
    const content = await readHostFile({ session, signal }, networkScriptTarget, networkScriptLimit);
    if (content && isForNetwork(content, serviceNetwork)) return content;
    throw new PluginError(`its copy is not for the service network ${serviceNetwork}`);
  } finally {
    await session.close();
  }
}

function noCopy(reasons: readonly string[]): PluginError {
  return new PluginError(`cannot get ${networkScriptTarget}: the operator, which writes it, is not running`, {
    hints: [...reasons, `Get the operator running first. To see why it is not: ${pluginCommand('status')}`],
  });
}
