import { UsageError } from '../../errors.ts';
import { decodeText } from '../../text.ts';
import { chooseEntries, type Selection } from './choose.ts';
import type { ClusterEntry, UserEntry } from './file.ts';
import { readLocalFile } from './local-file.ts';
import { proxyFor } from './proxy.ts';

/** kubectl's connection flags. An empty one is an absent one. */
export interface ConnectionFlags extends Selection {
  token?: string;
  as?: string;
  asUid?: string;
  asGroups?: string[];
  certificateAuthority?: string;
  clientCertificate?: string;
  clientKey?: string;
  tlsServerName?: string;
  insecureSkipTlsVerify?: boolean;
}

/** Where the API server is, and how to know that it is the right one. */
export interface Endpoint {
  url: URL;
  /** The URL as it is shown, with no trailing slash. */
  server: string;
  proxy?: URL;
  /** PEM. Without it, the system's authorities. */
  authority?: string;
  serverName?: string;
  insecure: boolean;
  compress: boolean;
  /** The cluster's own settings for a credential plugin. */
  pluginConfig?: unknown;
}

export interface Target {
  endpoint: Endpoint;
  user: UserEntry;
}

/** The kubeconfig with the flags laid over it, by kubectl's rules. */
export function resolveTarget(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Target {
  const { cluster, user } = chooseEntries(flags, env);
  return { endpoint: endpointOf(clusterWith(flags, cluster), env), user: userWith(flags, user) };
}

/** PEM text from a kubeconfig's pair of fields, of which one names a file and the other holds base64. */
export function readPem(field: string, path: string | undefined, data: string | undefined): string | undefined {
  if (path && data) throw new UsageError(`the kubeconfig sets both ${field} and ${field}-data: remove one`);
  const pem = path ? readLocalFile(path, `${field} file`) : data && decodeText(Buffer.from(data, 'base64'));
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw new UsageError(
    path ? `the ${field} file ${path} is not PEM` : `the kubeconfig's ${field}-data is not PEM in base64`,
  );
}

function clusterWith(flags: ConnectionFlags, cluster: ClusterEntry): ClusterEntry {
  const { server, tlsServerName, certificateAuthority, insecureSkipTlsVerify = false } = flags;
  return {
    ...cluster,
    server: server || cluster.server,
    // The name belongs to the kubeconfig's server, not to another one.
    ...((server || tlsServerName) && { 'tls-server-name': tlsServerName || undefined }),
    ...((certificateAuthority || insecureSkipTlsVerify) && {
      'certificate-authority': certificateAuthority || undefined,
      'certificate-authority-data': undefined,
      'insecure-skip-tls-verify': insecureSkipTlsVerify,
    }),
  };
}

function userWith(flags: ConnectionFlags, user: UserEntry): UserEntry {
  return {
    ...user,
    as: flags.as || user.as,
    'as-uid': flags.asUid || user['as-uid'],
    'as-groups': flags.asGroups?.length ? flags.asGroups : user['as-groups'],
    ...(flags.token && { token: flags.token, tokenFile: undefined }),
    ...(flags.clientCertificate && {
      'client-certificate': flags.clientCertificate,
      'client-certificate-data': undefined,
    }),
    ...(flags.clientKey && { 'client-key': flags.clientKey, 'client-key-data': undefined }),
  };
}

function endpointOf(cluster: ClusterEntry, env: NodeJS.ProcessEnv): Endpoint {
  const url = serverUrl(cluster.server?.trim() ?? '');
  const insecure = cluster['insecure-skip-tls-verify'];
  const authority = readPem(
    'certificate-authority',
    cluster['certificate-authority'],
    cluster['certificate-authority-data'],
  );
  if (insecure && authority) {
    throw new UsageError('a certificate authority and insecure-skip-tls-verify cannot be used together: remove one');
  }
  return {
    url,
    server: `${url.origin}${url.pathname}`.replace(/\/+$/, ''),
    proxy: proxyFor(url, cluster['proxy-url'], env),
    authority,
    serverName: cluster['tls-server-name'],
    insecure,
    compress: !cluster['disable-compression'],
    pluginConfig: cluster.extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

function serverUrl(server: string): URL {
  const url = URL.parse(server.includes('://') ? server : `https://${server}`);
  if (url && ['https:', 'http:'].includes(url.protocol)) return url;
  throw new UsageError(
    `the server "${server.replace(/[^/]*@/, '')}" is not a URL such as https://api.example.com:6443`,
  );
}
