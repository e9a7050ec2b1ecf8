import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import * as v from 'valibot';
import { CannotLookError, messageOf, UsageError } from '../../errors.ts';
import { decodeText } from '../../text.ts';
import type { ExecEntry } from '../kubeconfig/file.ts';
import type { Endpoint } from '../kubeconfig/target.ts';
import { bearer, type Login } from './login.ts';

const apiVersions = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
/** Long enough for a login in a browser. */
const patienceMs = 10 * 60_000;

const text = v.nullish(v.string(), '');
const replySchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    apiVersion: v.string(),
    status: v.object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text }),
  }),
);

/** Runs a kubeconfig's credential plugin as kubectl does. Its output is never quoted. */
export async function runPlugin(
  exec: ExecEntry,
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Login> {
  const { command, apiVersion = '' } = exec;
  if (!command || !apiVersions.includes(apiVersion)) {
    throw new UsageError(
      `the kubeconfig's credential plugin needs a command, and apiVersion ${apiVersions.join(' or ')}`,
    );
  }
  const failure = (reason: string, hint = 'Run it by itself to see why, or log in: oc login'): CannotLookError =>
    new CannotLookError(`cannot log in: the credential plugin ${command} ${reason}`, { hints: [hint] });

  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) throw failure('needs a terminal', 'Run this command on one.');
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(endpoint) : undefined };
  const child = spawn(command, exec.args, {
    env: {
      ...env,
      ...Object.fromEntries(exec.env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    timeout: patienceMs,
    signal,
  });
  const [output] = await Promise.all([child.stdout && buffer(child.stdout), once(child, 'close')]).catch(
    (error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw failure(`could not be run: ${messageOf(error)}`);
      throw failure('was not found', exec.installHint?.trim() ?? 'Install it, or correct its path in the kubeconfig.');
    },
  );
  if (child.exitCode !== 0) throw failure(`failed with ${child.signalCode ?? `status ${child.exitCode}`}`);

  const reply = v.safeParse(replySchema, output && decodeText(output));
  if (!reply.success || reply.output.apiVersion !== apiVersion)
    throw failure(`printed no ExecCredential of ${apiVersion}`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = reply.output.status;
  if (!token && !(cert && key)) throw failure('gave neither a token nor a certificate with its key');
  return {
    authorization: token ? bearer(token) : undefined,
    certificate: cert && key ? { cert, key } : undefined,
    expiresAt: Date.parse(expirationTimestamp) || Infinity,
  };
}

function clusterInfo(endpoint: Endpoint): object {
  return {
    server: endpoint.server,
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.authority && Buffer.from(endpoint.authority).toString('base64'),
    'proxy-url': endpoint.proxy?.href,
    config: endpoint.pluginConfig ?? null,
  };
}
