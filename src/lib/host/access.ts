import type { Duplex } from 'node:stream';
import type { AnyAuthMethod } from 'ssh2';
import { abortable } from '../abortable.ts';
import type { Container } from '../cluster/client/api.ts';
import type { Context } from '../cluster/context.ts';
import { readClusterKey, readPinnedHostKey } from '../cluster/resources/cluster-key.ts';
import { PluginError, UsageError } from '../errors.ts';
import type { PrivateKey } from '../fleet/keys/private-key.ts';
import type { HostKey } from '../fleet/keys/public-key.ts';
import { decryptUsername } from '../fleet/keys/username.ts';
import { sshUser } from '../fleet/model/hosts.ts';
import { annotations } from '../fleet/model/names.ts';
import type { Host, Operator, Platform } from '../fleet/model/objects.ts';
import { wayBackIn, whyNoHostProcess } from '../fleet/rules/ssh-repair.ts';
import { pluginCommand } from '../invocation.ts';
import { HostKeyChanged, LoginRefused, RouteUntried, Unreachable } from './errors.ts';
import { readIdentity } from './keys/identity.ts';
import { identityOf, ownerOf, RememberedKeys } from './keys/remembered-keys.ts';
import { type Subject, Trust, type TrustPolicy } from './keys/trust.ts';
import { directRoute } from './routes/direct.ts';
import { agentMethods } from './routes/jump.ts';
import { operatorRoute } from './routes/operator.ts';
import type { Via } from './routes/registry.ts';
import type { Route } from './routes/route.ts';
import { Router } from './routes/router.ts';
import { type Login, Session } from './session.ts';
import { parseHop } from './ssh-config/hop.ts';
import { SshConfig } from './ssh-config/index.ts';
import { Connection } from './ssh/connection.ts';
import { HandshakeFailed, Rejected } from './ssh/handshake.ts';

/** What the user has said of the hosts that they named. */
interface HostFlags {
  identity?: string;
  username?: string;
  address?: string;
  forgetHostKey?: boolean;
  /** Only these are tried, in order, and not ssh-agent's. */
  keys?: readonly PrivateKey[];
}

export interface AccessOptions extends HostFlags {
  sshConfig?: string;
  via?: Via;
  jump?: string;
  acceptNewHostKeys?: boolean;
  /** Consent to a relay pod. */
  yes?: boolean;
  dryRun?: boolean;
}

/** A run's way to its hosts: keys, known hosts and routes. */
export class Access {
  readonly #router: Router;
  readonly #context: Context;
  readonly #operator: Operator;
  readonly #platform: Platform;
  readonly #options: AccessOptions;
  readonly #sshConfig: SshConfig;
  readonly #policy: TrustPolicy;
  readonly #sessions: Session[] = [];
  /** By the host's name. */
  readonly #reportedKeys = new Map<string, Subject['reported']>();
  /** What has been said of routes, which a further login to the same host does not repeat. */
  readonly #noted = new Set<string>();
  #clusterKey?: Promise<PrivateKey>;
  #identity?: Promise<PrivateKey>;
  #keys?: readonly PrivateKey[];

  constructor(context: Context, operator: Operator, platform: Platform, options: AccessOptions) {
    const { api, terminal, dataDir } = context;
    const { via = 'auto', jump, acceptNewHostKeys = false, forgetHostKey = false, dryRun = false } = options;
    if (jump !== undefined && via !== 'auto' && via !== 'direct')
      throw new UsageError(`--jump and --via ${via} are two routes: choose one`);
    jump?.split(',').forEach(parseHop);
    this.#context = context;
    this.#operator = operator;
    this.#platform = platform;
    this.#options = options;
    this.#sshConfig = new SshConfig(options.sshConfig, (text) => terminal.warn(text));
    this.#policy = {
      terminal,
      remembered: new RememberedKeys(dataDir),
      acceptNew: acceptNewHostKeys,
      forget: forgetHostKey,
      remember: !dryRun,
    };
    this.#router = new Router({
      api,
      via,
      jump,
      relayConsent: via === 'relay' || (dryRun ? false : options.yes || undefined),
      namespace: operator.namespace,
      sshConfig: this.#sshConfig,
      policy: this.#policy,
      hostsKey: () => this.#loginKey(),
    });
  }

  clusterKey(): Promise<PrivateKey> {
    return (this.#clusterKey ??= readClusterKey(this.#context.api, this.#operator.namespace));
  }

  /** For while the cluster's key changes: later logins to hosts try only these keys, in order. */
  logInWith(keys: readonly PrivateKey[]): void {
    this.#keys = keys;
  }

  /** The user that the operator logs in as. Undefined where nothing in the cluster tells. */
  async operatorUser(host: Host): Promise<string | undefined> {
    const annotation = host.node?.annotations[annotations.username];
    const known = sshUser(host, this.#platform);
    return (
      known ?? (annotation === undefined ? undefined : decryptUsername(annotation, (await this.clusterKey()).bytes))
    );
  }

  /** The host's SSH port as it is, for another SSH client. */
  async tunnel(host: Host, signal: AbortSignal): Promise<Duplex> {
    const address = addressOf(host, this.#options);
    const user = this.#options.username ?? sshUser(host, this.#platform);
    return (await this.#router.openForStdio(address, titleOf(host, address), signal, user)).socket;
  }

  /** Until `reportHostKeys` is called, a new key of this host's fails the login, and the user is not asked about it. */
  expectHostKeys({ name }: Host): void {
    if (!this.#reportedKeys.has(name)) this.#reportedKeys.set(name, 'pending');
  }

  /** The keys that the node itself says it has. With none, the user decides as usual. */
  reportHostKeys({ name }: Host, keys: readonly HostKey[]): void {
    this.#reportedKeys.set(name, keys.length > 0 ? keys : undefined);
  }

  /** For a host that the user did not name. The flags that describe a host were not meant for it. */
  logInToBystander(host: Host, signal: AbortSignal): Promise<Session> {
    return this.logIn(host, signal, {});
  }

  async logIn(host: Host, signal: AbortSignal, flags: HostFlags = this.#options): Promise<Session> {
    const { api, terminal } = this.#context;
    const address = addressOf(host, flags);
    const title = titleOf(host, address);
    const chosen = flags.keys ?? this.#keys;
    const [keys, pinned, user] = await Promise.all([
      chosen ?? Promise.all([flags.identity === undefined ? this.clusterKey() : this.#loginKey()]),
      readPinnedHostKey(api, this.#operator.namespace, host, address),
      flags.username ?? this.#userOf(host),
    ]);
    const identity = identityOf(api.server, ownerOf(host, address));
    const trust = await Trust.of(
      { ...this.#policy, forget: flags.forgetHostKey ?? false },
      {
        title,
        identity,
        address,
        pinned,
        reported: this.#reportedKeys.get(host.name),
        settings: await abortable(this.#sshConfig.settingsFor(address, { user }), signal),
      },
    );
    let route: Route | undefined;
    let tried: Route | undefined;
    const ifStranger = (): string[] =>
      (this.#options.via ?? 'auto') === 'auto' && tried?.name === directRoute
        ? ['It was reached directly. If your own network has that address too, add --via operator.']
        : [];
    const attempt = async (methods: AnyAuthMethod[], signal: AbortSignal): Promise<Connection | undefined> => {
      const opened = await this.#router.open(address, title, signal, route, user);
      tried = opened.route;
      try {
        const connection = await Connection.open(opened.socket, { user, methods, trust }, title, signal);
        const reached = `Reached ${title} ${opened.route.name}, as ${user}`;
        if (!this.#noted.has(reached)) terminal.note(reached);
        this.#noted.add(reached);
        route = opened.route;
        return connection;
      } catch (error) {
        if (error instanceof Rejected) return undefined;
        if (error instanceof HostKeyChanged)
          throw new HostKeyChanged(error.message, { hints: [...ifStranger(), ...error.hints] });
        throw error instanceof HandshakeFailed
          ? new Unreachable(`cannot reach ${title} by SSH`, { hints: [`${opened.route.name}: ${error.message}`] })
          : error;
      }
    };
    const logIn = async (signal: AbortSignal): Promise<Login> => {
      for (const { openSsh, keyHash } of keys) {
        const byKey = await attempt([{ type: 'publickey', username: user, key: openSsh }], signal);
        if (byKey) return { connection: byKey, route: route?.name ?? '', keyHash };
      }
      // On a connection of its own, so that we always know whether it was the key that got us in.
      const agent = flags.identity === undefined && !chosen ? agentMethods(user) : [];
      const byAgent = agent.length > 0 ? await attempt(agent, signal) : undefined;
      if (byAgent) return { connection: byAgent, route: route?.name ?? '' };
      const origins = keys.map(({ origin }) => origin).join(', and that in ');
      throw new LoginRefused(`cannot log in to ${title} as ${user}: the host refused the key in ${origins}`, {
        hints: [
          ...ifStranger(),
          (host.machine ?? host.node)
            ? `The key may have changed since this machine was made. To try another: ${pluginCommand('ssh', host.name, '-i', 'KEY')}`
            : `Check the user's name. To try another key: ${pluginCommand('preflight', host.name, '--username', user, '-i', 'KEY')}`,
          wayBackIn(host, this.#operator),
        ],
      });
    };
    const first = await logIn(signal).catch((error: unknown) => Promise.reject(this.#withWayBackIn(error, host)));
    const session = new Session({ title, address, user, pinnable: trust.pinnable, logIn }, first);
    this.#sessions.push(session);
    return session;
  }

  /** Starts the relay pod ahead of need. `consented` says that the user has already agreed to it, as part of a plan. */
  startRelay(signal: AbortSignal, { consented = false } = {}): Promise<Container> {
    return this.#router.startRelay(signal, consented);
  }

  /** Whether the session would be cut off if the operator's pod stopped. */
  goesThroughOperator({ route }: Pick<Session, 'route'>): boolean {
    return route === operatorRoute;
  }

  async close(): Promise<void> {
    await Promise.all(this.#sessions.map((session) => session.close()));
    await this.#router.close();
  }

  /** Only a host that cannot be reached from inside the cluster is likely to be at fault itself. */
  #withWayBackIn(error: unknown, host: Host): Error {
    const { via, jump } = this.#options;
    const wasTriedInside = via !== 'direct' && jump === undefined && !(error instanceof RouteUntried);
    return error instanceof Unreachable && wasTriedInside && !whyNoHostProcess(host, this.#operator)
      ? new Unreachable(error.message, { hints: [...error.hints, wayBackIn(host, this.#operator)] })
      : (error as Error);
  }

  #loginKey(): Promise<PrivateKey> {
    const { identity } = this.#options;
    return identity === undefined ? this.clusterKey() : (this.#identity ??= readIdentity(identity));
  }

  async #userOf(host: Host): Promise<string> {
    const user = await this.operatorUser(host);
    if (user !== undefined) return user;
    throw new UsageError(`nothing in the cluster says which user logs in to ${host.name}`, {
      hints: ['Add --username USER.'],
    });
  }
}

function addressOf(host: Host, flags: HostFlags): string {
  const address = flags.address ?? host.address;
  if (address !== undefined) return address;
  throw new PluginError(
    `${host.name} has no internal IPv4 address yet${host.machine ? `: its Machine is ${host.machine.phase ?? 'new'}` : ''}`,
    {
      hints: [
        `To watch for one: ${pluginCommand('status', host.name, '--watch')}`,
        'If you know its address, add --address ADDRESS.',
      ],
    },
  );
}

function titleOf({ name }: Host, address: string): string {
  return name === address ? name : `${name} (${address})`;
}
