import type { Duplex } from 'node:stream';
import type { AnyAuthMethod } from 'ssh2';
import { abortable } from '../../abortable.ts';
import type { PrivateKey } from '../../fleet/keys/private-key.ts';
import { readIdentity } from '../keys/identity.ts';
import { Trust, type TrustPolicy } from '../keys/trust.ts';
import { parseHop } from '../ssh-config/hop.ts';
import type { SshConfig, SshSettings } from '../ssh-config/index.ts';
import { handshake, type Link, Rejected } from '../ssh/handshake.ts';
import { dial } from './dial.ts';
import { runProxyCommand } from './proxy-command.ts';
import { wouldLoop } from './proxy-loop.ts';

const usualKeys = ['id_ed25519', 'id_ecdsa', 'id_rsa'].map((name) => `~/.ssh/${name}`);
const longestChain = 8;

export interface JumpOptions {
  sshConfig: SshConfig;
  policy: TrustPolicy;
  /** Tried after the user's own: a cluster's bastion often takes the same key as its nodes. */
  hostsKey(): Promise<PrivateKey>;
}

interface SharedLogin {
  link: Promise<Link>;
  waiting: number;
  /** Ends the login while it is under way. */
  abandon: AbortController;
}

/** Logins to jump hosts, each shared by all the hosts behind it. */
export class Jumps {
  readonly #options: JumpOptions;
  readonly #links = new Map<string, SharedLogin>();

  constructor(options: JumpOptions) {
    this.#options = options;
  }

  /** Connects to `target`, through `chain` if there is one: `a,b` is to a, from there to b, and from there on. */
  async open(target: SshSettings, chain: string | undefined, signal: AbortSignal, depth = 0): Promise<Duplex> {
    if (chain === undefined) {
      const command = proxyCommandOf(target);
      return command ? runProxyCommand(command, target, this.#options.policy.terminal, signal) : dial(target, signal);
    }
    if (depth > longestChain) throw new Error('the ProxyJump settings go round in a circle');
    const { client } = await this.#linkTo(chain, depth, signal);
    const channel = new Promise<Duplex>((resolve, reject) => {
      client.forwardOut('127.0.0.1', 0, target.hostName, target.port, (error, stream) =>
        error
          ? reject(new Error(`it cannot reach ${target.hostName}:${target.port}: ${error.message}`))
          : resolve(stream),
      );
    });
    return abortable(channel, signal);
  }

  close(): void {
    for (const { link, abandon } of this.#links.values()) {
      abandon.abort();
      link.then(
        ({ socket }) => socket.destroy(),
        () => undefined,
      );
    }
  }

  /** A login that nobody waits for any more is given up, and takes its question off the terminal. */
  async #linkTo(chain: string, depth: number, signal: AbortSignal): Promise<Link> {
    const key = `${depth} ${chain}`;
    const login = this.#links.get(key) ?? this.#share(key, (signal) => this.#logIn(chain, depth, signal));
    login.waiting++;
    try {
      return await abortable(login.link, signal);
    } finally {
      if (--login.waiting === 0) login.abandon.abort();
    }
  }

  #share(key: string, logIn: (signal: AbortSignal) => Promise<Link>): SharedLogin {
    const abandon = new AbortController();
    const login = { link: logIn(abandon.signal), waiting: 0, abandon };
    const forget = (): void => void (this.#links.get(key) === login && this.#links.delete(key));
    this.#links.set(key, login);
    login.link.then(({ client }) => client.once('close', forget), forget);
    return login;
  }

  async #logIn(chain: string, depth: number, signal: AbortSignal): Promise<Link> {
    const { sshConfig, policy } = this.#options;
    const hops = chain.split(',');
    const { user: typedUser, name, port } = parseHop(hops.pop() ?? '');
    // As with `ssh -J`, only the first hop is reached the way that its own configuration says.
    const jump = hops.join(',') || undefined;
    const settings = await sshConfig.settingsFor(name, { user: typedUser, port, jump });
    const { user } = settings;
    const before = settings.proxyJump === chain ? undefined : settings.proxyJump;
    const subject = {
      title: `jump host ${name}`,
      identity: `jump ${settings.knownAs}`,
      address: settings.knownAs,
      settings,
    };
    const credentials = { user, methods: await this.#methods(user, settings), trust: await Trust.of(policy, subject) };
    try {
      return await handshake(await this.open(settings, before, signal, depth + 1), credentials, signal);
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      throw new Error(
        `${name} refused ${user} with ssh-agent's keys, those in ~/.ssh that have no passphrase, and the hosts' key`,
        { cause: error },
      );
    }
  }

  async #methods(username: string, { identityFiles }: SshSettings): Promise<AnyAuthMethod[]> {
    const files = identityFiles.length > 0 ? identityFiles : usualKeys;
    const keys = await Promise.allSettled([...files.map((file) => readIdentity(file)), this.#options.hostsKey()]);
    const byKey = keys.flatMap((key): AnyAuthMethod[] =>
      key.status === 'fulfilled' ? [{ type: 'publickey', username, key: key.value.openSsh }] : [],
    );
    return [...agentMethods(username), ...byKey];
  }
}

export function proxyCommandOf({ proxyCommand }: SshSettings): string | undefined {
  return proxyCommand === undefined || wouldLoop(proxyCommand) ? undefined : proxyCommand;
}

export function agentMethods(username: string): AnyAuthMethod[] {
  const agent =
    process.env.SSH_AUTH_SOCK ?? (process.platform === 'win32' ? '\\\\.\\pipe\\openssh-ssh-agent' : undefined);
  return agent ? [{ type: 'agent', username, agent }] : [];
}
