import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { CannotLookError, type PluginError, UsageError } from '../../errors.ts';
import { clientCommand } from '../../invocation.ts';
import { type ClusterEntry, emptyCluster, emptyUser, type UserEntry } from './file.ts';
import { loadKubeconfig, type MergedKubeconfig } from './load.ts';

export interface Selection {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  server?: string;
}

const serviceAccountDir = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface Entries {
  cluster: ClusterEntry;
  user: UserEntry;
}

/** The cluster and the user that the flags and the current context pick. Nothing is ever assumed to be on localhost. */
export function chooseEntries(flags: Selection, env: NodeJS.ProcessEnv): Entries {
  const config = loadKubeconfig(flags.kubeconfig, env);
  for (const kind of ['context', 'cluster', 'user'] as const) {
    const name = flags[kind];
    if (name && !config[`${kind}s`].has(name)) {
      throw new UsageError(`the kubeconfig has no ${kind} "${name}"`, {
        hints: [`To list them: ${clientCommand('config', `get-${kind}s`)}`],
      });
    }
  }
  const contextName = flags.context || config.currentContext;
  const context = config.contexts.get(contextName ?? '');
  const cluster = config.clusters.get(flags.cluster || (context?.cluster ?? '')) ?? emptyCluster();
  const user = config.users.get(flags.user || (context?.user ?? '')) ?? emptyUser();
  const dangling = contextName !== undefined && context === undefined;
  if (!dangling && (flags.server || cluster.server)) return { cluster, user };

  const inPod = contextName === undefined && !flags.cluster ? serviceAccount(env) : undefined;
  if (inPod) return inPod;
  throw noCluster(config, contextName);
}

function serviceAccount(env: NodeJS.ProcessEnv): Entries | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(serviceAccountDir, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { ...emptyCluster(), server, 'certificate-authority': join(serviceAccountDir, 'ca.crt') },
    user: { ...emptyUser(), tokenFile },
  };
}

function noCluster({ sought, found, contexts }: MergedKubeconfig, contextName: string | undefined): PluginError {
  const logIn = 'To log in: oc login SERVER';
  if (found.length === 0) {
    return new CannotLookError(`no kubeconfig: found none at ${sought.join(', ') || 'any path in KUBECONFIG'}`, {
      hints: [logIn, 'To use a kubeconfig that you have, set KUBECONFIG or pass --kubeconfig FILE.'],
    });
  }
  const problem =
    contextName === undefined
      ? 'no current context is set'
      : `context "${contextName}" ${contexts.has(contextName) ? 'names no cluster with a server' : 'is not defined'}`;
  return new CannotLookError(`${problem} in ${found.join(', ')}`, {
    hints:
      contexts.size === 0
        ? [logIn]
        : [`To list the contexts: ${clientCommand('config', 'get-contexts')}`, 'Then pass --context NAME.'],
  });
}
