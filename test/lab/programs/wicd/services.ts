import { isDeepStrictEqual } from 'node:util';
import type { NodeVariable, ServiceDefinition } from '../../release/services.ts';
import type { Node } from '../api/client.ts';
import type { Context } from '../program.ts';
import { modelPreScript } from './pre-scripts.ts';

export const MANAGED = 'OpenShift managed';

/** Makes each service's definition right and starts it, in order. It gives up at the first that fails. */
export async function reconcileServices(
  context: Context,
  definitions: ServiceDefinition[],
  node?: Node,
): Promise<void> {
  for (const definition of definitions) {
    try {
      await reconcileService(context, definition, await expectedCommand(context, definition, node));
    } catch (error) {
      throw new Error(`service ${definition.name}: ${(error as Error).message}`, { cause: error });
    }
  }
}

async function reconcileService(context: Context, definition: ServiceDefinition, command: string): Promise<void> {
  const { computer, log, signal } = context;
  const { services } = computer;
  const { name, dependencies = [] } = definition;
  const wanted = { command, description: `${MANAGED} ${name}`, dependencies };

  signal.throwIfAborted();
  const existing = services.get(name);
  if (!existing) {
    services.create(name, wanted);
    log.info(`created service ${name}`);
  } else if (!isDeepStrictEqual(existing, { ...existing, ...wanted })) {
    log.info(`updating service ${name}`);
    await services.stop(name, { force: true });
    signal.throwIfAborted();
    services.configure(name, wanted);
  }
  if (services.get(name)?.state !== 'Running') await services.start(name);
}

async function expectedCommand(context: Context, definition: ServiceDefinition, node?: Node): Promise<string> {
  let command = fill(definition.path, definition.nodeVariablesInCommand, node);
  for (const { variableName, path, NodeArgs } of definition.powershellPreScripts ?? []) {
    const script = fill(path, NodeArgs, node);
    context.signal.throwIfAborted();
    const printed = await modelPreScript(context, script).catch((error: Error) => {
      throw new Error(`could not run PowerShell script ${script}: ${error.message}`);
    });
    if (variableName) command = command.replaceAll(variableName, printed);
  }
  return command;
}

function fill(template: string, variables: NodeVariable[] | null | undefined, node: Node | undefined): string {
  return (variables ?? []).reduce(
    (filled, { name, nodeObjectJsonPath }) => filled.replaceAll(name, lookUp(nodeObjectJsonPath, node)),
    template,
  );
}

/** Text outside braces is a literal in a JSONPath template. */
function lookUp(template: string, node: Node | undefined): string {
  const path = /^\{\.(.+)\}$/.exec(template)?.[1];
  if (path === undefined) return template;
  const value = path
    .split(/(?<!\\)\./)
    .reduce<unknown>(
      (parent, key) => (parent as Record<string, unknown> | undefined)?.[key.replaceAll('\\', '')],
      node,
    );
  if (typeof value !== 'string') throw new Error(`expected node value ${template} missing`);
  return value;
}
