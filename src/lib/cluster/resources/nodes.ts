import * as v from 'valibot';
import { atMost } from '../../abortable.ts';
import { PluginError } from '../../errors.ts';
import { keptCordonAnnotation } from '../../fleet/model/kept-cordon.ts';
import type { Node } from '../../fleet/model/objects.ts';
import { parseNode } from '../../fleet/parse/node.ts';
import { listOf, parseAs, section } from '../../fleet/parse/schema.ts';
import { pluginCommand } from '../../invocation.ts';
import { type Api, watchUntil } from '../client/api.ts';
import { paths } from '../client/paths.ts';
import { type Decide, updateObject } from '../client/update.ts';

export async function readNode(api: Api, name: string): Promise<Node | undefined> {
  const raw = await api.get(paths.nodes(name));
  return raw === undefined ? undefined : parseNode(raw);
}

export async function requireNode(api: Api, name: string): Promise<Node> {
  return (await readNode(api, name)) ?? nodeGone(name);
}

export async function updateNode(api: Api, name: string, decide: Decide<Node>): Promise<void> {
  if (!(await updateObject(api, paths.nodes(name), (raw) => decide(parseNode(raw))))) nodeGone(name);
}

/** Does nothing to a Node that is gone. The reason for an earlier cordon goes with it. */
export async function setUnschedulable(api: Api, name: string, unschedulable: boolean): Promise<void> {
  await updateObject(api, paths.nodes(name), (raw) => {
    const node = parseNode(raw);
    return node.unschedulable === unschedulable ? undefined : schedulingPatch(node, unschedulable);
  });
}

export function schedulingPatch({ annotations }: Node, unschedulable: boolean): ReturnType<Decide<Node>> {
  return {
    ...(keptCordonAnnotation in annotations && { metadata: { annotations: { [keptCordonAnnotation]: null } } }),
    spec: { unschedulable: unschedulable || null },
  };
}

const taintsSchema = v.object({ spec: section({ taints: listOf(v.looseObject({ key: v.string() })) }) });

export async function removeTaint(api: Api, name: string, key: string): Promise<void> {
  await updateObject(api, paths.nodes(name), (raw) => {
    const { taints } = parseAs('Node', taintsSchema, raw).spec;
    const kept = taints.filter((taint) => taint.key !== key);
    return kept.length < taints.length ? { spec: { taints: kept } } : undefined;
  });
}

/** Watches a Node until `holds` is true of it. */
export async function nodeWhen(api: Api, name: string, holds: (node: Node) => boolean): Promise<Node> {
  return watchUntil(api, paths.nodes(), { fieldSelector: `metadata.name=${name}` }, ([raw]) => {
    const node = raw === undefined ? nodeGone(name) : parseNode(raw);
    return holds(node) ? node : undefined;
  });
}

/** As `nodeWhen`, but undefined after `ms`. */
export function nodeWithin(
  { api, signal }: { api: Api; signal: AbortSignal },
  name: string,
  ms: number,
  holds: (node: Node) => boolean,
): Promise<Node | undefined> {
  return atMost(ms, signal, (signal) => nodeWhen(api.withSignal(signal), name, holds));
}

export function nodeWhenPresent(api: Api, name: string): Promise<Node> {
  return watchUntil(api, paths.nodes(), { fieldSelector: `metadata.name=${name}` }, ([raw]) =>
    raw === undefined ? undefined : parseNode(raw),
  );
}

function nodeGone(name: string): never {
  throw new PluginError(`Node ${name} was deleted while this command was working on it`, {
    hints: [`To see what is left: ${pluginCommand('status')}`],
  });
}
