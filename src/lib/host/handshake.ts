import type { Duplex } from 'node:stream';
import type { AnyAuthMethod, Client, ConnectConfig, ServerHostKeyAlgorithm, SFTPWrapper } from 'ssh2';
import SftpClient from 'ssh2-sftp-client';
import { messageOf } from '../errors.ts';
import { parsePublicKey } from '../fleet/keys/public-key.ts';
import type { Trust } from './keys/trust.ts';
import type { HostKey } from './session.ts';

/** In the order of Go's client, so that we see the key that the operator would, and can pin it for the operator. */
const keyAlgorithms: readonly ServerHostKeyAlgorithm[] = [
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-256',
  'rsa-sha2-512',
  'ssh-rsa',
  'ssh-ed25519',
];
const loginTimeoutMs = 30_000;

export interface Credentials {
  user: string;
  methods: AnyAuthMethod[];
  trust: Trust;
}

export interface Link {
  client: Client;
  socket: Duplex;
  hostKey: HostKey;
}

/** The server accepted none of the keys. */
export class Rejected extends Error {}

/** The connection failed before the login was decided. */
export class HandshakeFailed extends Error {}

export function newSftpClient(): SftpClient & { client: Client; sftp?: SFTPWrapper } {
  const quiet = (): void => undefined;
  return new SftpClient('oc-windows', { error: quiet, end: quiet, close: quiet }) as ReturnType<typeof newSftpClient>;
}

/** Logs in over `socket`, which is destroyed on failure. No key is offered before the host's own is trusted. */
export function handshake(
  client: Client,
  socket: Duplex,
  { user, methods, trust }: Credentials,
  signal: AbortSignal,
): Promise<Link> {
  return new Promise((resolve, reject) => {
    let hostKey: HostKey | undefined;
    let timer: NodeJS.Timeout | undefined;
    const settled = new AbortController();
    const settle = (): void => {
      settled.abort();
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
      client.off('close', closed);
    };
    const fail = (error: Error): void => {
      settle();
      socket.destroy();
      reject(error);
    };
    const abort = (): void => fail(signal.reason as Error);
    const closed = (): void => fail(new HandshakeFailed('it closed the connection during the login'));
    const startTimer = (): void => {
      timer = setTimeout(
        () => fail(new HandshakeFailed(`it did not finish the login in ${loginTimeoutMs / 1000}s`)),
        loginTimeoutMs,
      );
    };
    const verify = async (wire: Buffer): Promise<void> => {
      hostKey = parsePublicKey(wire);
      if (!hostKey) throw new HandshakeFailed('its host key cannot be read');
      if (trust.knows(hostKey)) return;
      // A person may take a while to compare the fingerprint.
      clearTimeout(timer);
      await trust.accept(hostKey, settled.signal);
      startTimer();
    };
    const known = keyAlgorithms.filter((name) => trust.types.includes(name.replace(/^rsa-sha2.*/, 'ssh-rsa')));
    const config: ConnectConfig = {
      sock: socket,
      username: user,
      authHandler: methods,
      readyTimeout: 0,
      keepaliveInterval: 10_000,
      keepaliveCountMax: 3,
      // The known types first: a host that has lost them then shows another key, and is refused as changed.
      algorithms: { serverHostKey: [...new Set([...known, ...keyAlgorithms])] },
      // A verifier that returned its promise would count as a yes.
      hostVerifier: (wire: Buffer, answer: (accepted: boolean) => void) =>
        void verify(wire).then(() => answer(true), fail),
    };
    signal.addEventListener('abort', abort);
    client.on('close', closed).on('error', (error) => {
      // An agent that cannot be reached only costs its keys.
      if (error.level === 'agent') return;
      fail(error.level === 'client-authentication' ? new Rejected() : new HandshakeFailed(messageOf(error)));
    });
    client.once('ready', () => {
      trust.rememberAccepted().then(() => {
        settle();
        if (hostKey) resolve({ client, socket, hostKey });
      }, fail);
    });
    if (signal.aborted) return abort();
    startTimer();
    client.connect(config);
  });
}
