import { parse } from 'yaml';
import type { Disk } from '../../windows/disk.ts';

export interface Access {
  server: string;
  ca: string;
  token?: string;
  cert?: string;
  key?: string;
}

type Fields = Record<string, string | undefined>;

interface Kubeconfig {
  'current-context'?: string;
  contexts?: { name: string; context: Fields }[];
  clusters?: { name: string; cluster: Fields }[];
  users?: { name: string; user: Fields }[];
}

export function readKubeconfig(disk: Disk, path: string): Access {
  const config = (parse(disk.read(path)) as Kubeconfig | null) ?? {};
  const context = config.contexts?.find(({ name }) => name === config['current-context'])?.context;
  const cluster = config.clusters?.find(({ name }) => name === context?.cluster)?.cluster;
  const user = config.users?.find(({ name }) => name === context?.user)?.user;
  if (!cluster?.server || !user)
    throw new Error(`invalid configuration in ${path}: no configuration has been provided`);

  const pem = (fields: Fields, name: string): string | undefined => {
    const [data, file] = [fields[`${name}-data`], fields[name]];
    return data ? Buffer.from(data, 'base64').toString() : file && disk.read(file);
  };
  return {
    server: cluster.server,
    ca: pem(cluster, 'certificate-authority') ?? '',
    token: user.token,
    cert: pem(user, 'client-certificate'),
    key: pem(user, 'client-key'),
  };
}

/** The same cluster, as the holder of a file with a certificate and its key. */
export function withCertificate({ server, ca }: Access, pem: string): Access {
  return { server, ca, cert: pem, key: pem };
}

export function certificateKubeconfig({ server, ca }: Access, pemFile: string): string {
  const cluster = { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'default-cluster', cluster }],
    users: [{ name: 'default-auth', user: { 'client-certificate': pemFile, 'client-key': pemFile } }],
    contexts: [{ name: 'default-context', context: { cluster: 'default-cluster', user: 'default-auth' } }],
    'current-context': 'default-context',
  });
}
