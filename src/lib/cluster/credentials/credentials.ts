import { CannotLookError, UsageError } from '../../errors.ts';
import type { UserEntry } from '../kubeconfig/file.ts';
import { readLocalFile } from '../kubeconfig/local-file.ts';
import { readPem, type Target } from '../kubeconfig/target.ts';
import { bearer, type ClientCertificate, type Login } from './login.ts';

const tokenFileLifeMs = 60_000;

/** The user's login, fetched once for any number of requests, and again when it expires or is refused. */
export class Credentials {
  readonly #fetch: () => Promise<Login>;
  #pending?: Promise<Login>;
  #current?: Login;

  /** `closed` ends a credential plugin that is still running. */
  constructor(target: Target, env: NodeJS.ProcessEnv, closed: AbortSignal) {
    this.#fetch = sourceOf(target, env, closed);
  }

  async get(): Promise<Login> {
    if (this.#current && Date.now() < (this.#current.expiresAt ?? Infinity)) return this.#current;
    this.#pending ??= this.#fetch()
      .then((login) => (this.#current = login))
      .finally(() => (this.#pending = undefined));
    return this.#pending;
  }

  /** Drops a login that the server refused. Gives false if the next one would be the same. */
  renew(refused: Login): boolean {
    if (refused === this.#current) this.#current = undefined;
    return refused.expiresAt !== undefined;
  }
}

function sourceOf({ endpoint, user }: Target, env: NodeJS.ProcessEnv, closed: AbortSignal): () => Promise<Login> {
  // As with kubectl, no secret is sent in the clear.
  if (endpoint.url.protocol === 'http:') return () => Promise.resolve({});
  const certificate = clientCertificate(user);
  const { exec, tokenFile } = user;
  if (tokenFile) {
    const read = tokenReader(tokenFile, user.token);
    return () =>
      Promise.resolve({ certificate, authorization: bearer(read()), expiresAt: Date.now() + tokenFileLifeMs });
  }
  const authorization = fixedAuthorization(user);
  if (!exec || authorization || certificate) return () => Promise.resolve({ certificate, authorization });
  return async () => (await import('./plugin.ts')).runPlugin(exec, endpoint, env, closed);
}

/** While the file cannot be read, as when it is being replaced, the last token serves. */
function tokenReader(path: string, fallback: string | undefined): () => string {
  let token = fallback;
  return () => {
    try {
      token = readLocalFile(path, 'token file').trim() || token;
    } catch (error) {
      if (token === undefined) throw error;
    }
    if (token === undefined) throw new CannotLookError(`the token file ${path} is empty`);
    return token;
  };
}

function fixedAuthorization({
  token,
  username,
  password = '',
  'auth-provider': provider,
}: UserEntry): string | undefined {
  if (token) return bearer(token);
  if (username) return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  if (!provider) return undefined;
  // Not refreshed here: that would use up the refresh token, and so break the kubeconfig for kubectl.
  if (provider.name === 'oidc' && provider.config['id-token']) return bearer(provider.config['id-token']);
  throw new CannotLookError(`the kubeconfig's auth-provider "${provider.name ?? ''}" gives no token`, {
    hints: ['Use a credential plugin (exec) in its place, or log in: oc login'],
  });
}

function clientCertificate(user: UserEntry): ClientCertificate | undefined {
  const cert = readPem('client-certificate', user['client-certificate'], user['client-certificate-data']);
  if (cert === undefined) return undefined;
  const key = readPem('client-key', user['client-key'], user['client-key-data']);
  if (key === undefined) throw new UsageError('the client certificate has no key: set client-key or pass --client-key');
  return { cert, key };
}
