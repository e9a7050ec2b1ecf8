import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import tls from 'node:tls';
import { messageOf, UsageError } from '../../errors.ts';
import type { ClientCertificate } from '../credentials/login.ts';
import type { Endpoint } from '../kubeconfig/target.ts';
import { hostOf, portOf } from './address.ts';
import { abortable } from '../../abortable.ts';
import { Deadline } from './deadline.ts';
import { systemAuthorities } from './trust.ts';
import { tunnel } from './tunnel.ts';

const connectMs = 15_000;
const keepAliveMs = 30_000;

/** Opens a connection to the API server, offering these ALPN protocols. */
export type Dial = (protocols: string[], signal: AbortSignal) => Promise<Socket>;

export function dialer(endpoint: Endpoint, certificate: ClientCertificate | undefined, env: NodeJS.ProcessEnv): Dial {
  const { url, proxy, serverName = hostOf(url) } = endpoint;
  const secureContext = url.protocol === 'https:' ? contextFor(endpoint, certificate, env) : undefined;

  const handshake = async (tcp: Socket, ALPNProtocols: string[]): Promise<Socket> => {
    await once(tcp, 'connect');
    tcp.setNoDelay().setKeepAlive(true, keepAliveMs);
    const socket =
      proxy?.protocol === 'https:' ? await secure(tcp, hostOf(proxy), { ca: systemAuthorities(env) }) : tcp;
    if (proxy) await tunnel(socket, proxy, url);
    if (!secureContext) return socket;
    return secure(socket, serverName, { secureContext, ALPNProtocols, rejectUnauthorized: !endpoint.insecure });
  };

  return async (protocols, signal) => {
    const deadline = new Deadline(signal);
    deadline.set(connectMs);
    const tcp = connect({
      host: hostOf(proxy ?? url),
      port: portOf(proxy ?? url),
      autoSelectFamilyAttemptTimeout: 2000,
    });
    try {
      return await abortable(handshake(tcp.on('error', ignore), protocols), deadline.signal);
    } catch (error) {
      tcp.destroy();
      throw error;
    } finally {
      deadline.release();
    }
  };
}

async function secure(socket: Socket, name: string, options: tls.ConnectionOptions): Promise<Socket> {
  const secured = tls.connect({ ...options, socket, host: name, servername: isIP(name) ? undefined : name });
  await once(secured.on('error', ignore), 'secureConnect');
  return secured;
}

function contextFor(
  endpoint: Endpoint,
  certificate: ClientCertificate | undefined,
  env: NodeJS.ProcessEnv,
): tls.SecureContext {
  const ca = endpoint.insecure ? [] : (endpoint.authority ?? systemAuthorities(env));
  try {
    // Go trusts any certificate that it is given, not only a root.
    return tls.createSecureContext({ ca, ...certificate, allowPartialTrustChain: true });
  } catch (cause) {
    throw new UsageError(
      `the client certificate and its key cannot be used: ${messageOf(cause).replace(/^error:.*:/, '')}`,
      {
        hints: ['They must belong together, and the key must have no passphrase.'],
        cause,
      },
    );
  }
}

/** Whoever is using the socket hears of its errors. Between two users, one must not end the process. */
function ignore(): void {}
