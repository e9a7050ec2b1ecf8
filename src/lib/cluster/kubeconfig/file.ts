import { dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { LineCounter, parseDocument } from 'yaml';
import { UsageError } from '../../errors.ts';

/** To kubectl, an empty or null field is an absent one. */
const text = v.pipe(
  v.nullish(v.string(), ''),
  v.transform((value) => value || undefined),
);
const texts = v.nullish(v.array(v.string()), []);
const flag = v.nullish(v.boolean(), false);

const execSchema = v.object({
  apiVersion: text,
  command: text,
  args: texts,
  env: v.nullish(v.array(v.object({ name: v.string(), value: v.nullish(v.string(), '') })), []),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});

const clusterSchema = v.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: v.nullish(v.array(v.object({ name: text, extension: v.optional(v.unknown()) })), []),
});

const userSchema = v.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': v.nullish(v.record(v.string(), texts), {}),
  exec: v.nullish(execSchema),
  'auth-provider': v.nullish(v.object({ name: text, config: v.nullish(v.object({ 'id-token': text }), {}) })),
});

const contextSchema = v.object({ cluster: text, user: text });
const name = v.nullish(v.string(), '');

const fileSchema = v.object({
  apiVersion: v.nullish(v.picklist(['v1', ''])),
  kind: v.nullish(v.picklist(['Config', ''])),
  'current-context': text,
  clusters: v.nullish(v.array(v.object({ name, cluster: v.nullish(clusterSchema, {}) })), []),
  users: v.nullish(v.array(v.object({ name, user: v.nullish(userSchema, {}) })), []),
  contexts: v.nullish(v.array(v.object({ name, context: v.nullish(contextSchema, {}) })), []),
});

export type ClusterEntry = v.InferOutput<typeof clusterSchema>;
export type UserEntry = v.InferOutput<typeof userSchema>;
export type ExecEntry = v.InferOutput<typeof execSchema>;

export interface Kubeconfig {
  currentContext?: string;
  clusters: Map<string, ClusterEntry>;
  users: Map<string, UserEntry>;
  contexts: Map<string, v.InferOutput<typeof contextSchema>>;
}

export const emptyCluster = (): ClusterEntry => v.parse(clusterSchema, {});
export const emptyUser = (): UserEntry => v.parse(userSchema, {});

/** One kubeconfig file, with its relative paths made absolute. No error quotes the file, which holds secrets. */
export function parseKubeconfig(source: string, path: string): Kubeconfig {
  const result = v.safeParse(fileSchema, readYaml(source, path) ?? {}, { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const field = v.getDotPath(issue);
    throw invalid(path, field === null ? 'it has no clusters, users or contexts' : `${field} must be ${wanted(issue)}`);
  }
  const { clusters, users, contexts } = result.output;
  const folder = dirname(path);
  return {
    currentContext: result.output['current-context'],
    clusters: byName(clusters, path, ({ cluster }) => withPaths(cluster, ['certificate-authority'], folder)),
    users: byName(users, path, ({ user }) => userIn(folder, user)),
    contexts: byName(contexts, path, ({ context }) => context),
  };
}

function readYaml(source: string, path: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(source.replace(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
    merge: true,
    logLevel: 'silent',
    // kubectl reads YAML 1.1, in which these are booleans too.
    customTags: [
      { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(?:[Yy]es|YES|[Oo]n|ON)$/, resolve: () => true },
      { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(?:[Nn]o|NO|[Oo]ff|OFF)$/, resolve: () => false },
    ],
  });
  const [error] = document.errors;
  if (error) {
    const problem = error.code.toLowerCase().replaceAll('_', ' ');
    throw invalid(path, `line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML (${problem})`);
  }
  try {
    return document.toJS();
  } catch {
    throw invalid(path, 'its YAML aliases cannot be resolved');
  }
}

function wanted({ type, expected }: v.BaseIssue<unknown>): string {
  const words: Partial<Record<string, string>> = {
    string: 'text, in quotes if it looks like a number',
    boolean: 'true or false',
    array: 'a list',
    picklist: 'that of a kubeconfig (apiVersion: v1, kind: Config)',
  };
  return words[type] ?? (expected === 'Object' ? 'a map' : 'set');
}

function byName<E extends { name: string }, T>(entries: E[], path: string, valueOf: (entry: E) => T): Map<string, T> {
  const named = new Map<string, T>();
  for (const entry of entries) {
    if (named.has(entry.name)) throw invalid(path, `it defines "${entry.name}" twice`);
    named.set(entry.name, valueOf(entry));
  }
  return named;
}

function userIn(folder: string, user: UserEntry): UserEntry {
  // A bare command is looked for on PATH.
  const exec =
    user.exec && /[/\\]/.test(user.exec.command ?? '') ? withPaths(user.exec, ['command'], folder) : user.exec;
  return withPaths({ ...user, exec }, ['tokenFile', 'client-certificate', 'client-key'], folder);
}

function withPaths<K extends string, T extends Record<K, string | undefined>>(entry: T, keys: K[], folder: string): T {
  return { ...entry, ...Object.fromEntries(keys.map((key) => [key, entry[key] && resolve(folder, entry[key])])) };
}

function invalid(path: string, reason: string): UsageError {
  return new UsageError(`${path} is not a valid kubeconfig: ${reason}`, {
    hints: ['Correct the file, or name another with --kubeconfig FILE.'],
  });
}
