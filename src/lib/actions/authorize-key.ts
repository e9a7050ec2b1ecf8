import { readClusterKey } from '../cluster/resources/cluster-key.ts';
import { requireSameKey } from '../cluster/resources/key-rotation.ts';
import { updateNode } from '../cluster/resources/nodes.ts';
import { rights } from '../cluster/resources/rights.ts';
import { PluginError } from '../errors.ts';
import type { PrivateKey } from '../fleet/keys/private-key.ts';
import { fingerprintOfLine } from '../fleet/keys/public-key.ts';
import { encryptUsername } from '../fleet/keys/username.ts';
import { isByoh } from '../fleet/model/hosts.ts';
import { annotations } from '../fleet/model/names.ts';
import { LoginRefused } from '../host/errors.ts';
import { addKey, findKeys, type KeyFile, removeKeys } from '../host/operations/authorized-keys.ts';
import { pluginCommand } from '../invocation.ts';
import type { Action, ObserveContext, Step } from './engine/action.ts';
import { wrongMetadata } from './planning/metadata.ts';
import type { Observed } from './planning/observed.ts';

export interface HostKeyGoal {
  newKey: PrivateKey;
  /** The keys to log in with, in order. */
  logins: readonly PrivateKey[];
  /** The public keys to remove. Only given once the Secret has the new key. */
  retire?: readonly string[];
}

interface KeyState extends Observed, HostKeyGoal {
  /** The public key that logged in. */
  loggedInWith: string;
  user: string;
  files: readonly KeyFile[];
  /** The Node's hash or username is not yet that of the new key. */
  staleAnnotations: boolean;
}

async function observe(context: ObserveContext, observed: Observed, goal: HostKeyGoal): Promise<KeyState> {
  const { api, target, signal, access } = context;
  const { host, operator } = observed;
  const { newKey, logins, retire } = goal;
  access.logInWith(logins);
  const remote = await target.logIn(signal).catch((error: unknown) => {
    if (!(error instanceof LoginRefused)) throw error;
    const advice = 'If it takes another key, add -i KEY, and it is given the new one.';
    throw new LoginRefused(error.message, { hints: [advice, ...error.hints.slice(-1)] });
  });
  const { keyHash, user } = remote.session;
  const loggedInWith = logins.find((key) => key.keyHash === keyHash)?.publicKeyLine ?? '';
  const files = await findKeys(remote, [loggedInWith, newKey.publicKeyLine, ...(retire ?? [])]);
  if (!files.some(({ keys }) => keys.includes(loggedInWith))) {
    throw new PluginError(`${host.name} takes the key, but has it in no authorized-keys file of ${user}`, {
      hints: [
        `Looked in: ${files.map(({ path }) => path).join(', ') || 'none exists'}`,
        'If its sshd gets keys from an AuthorizedKeysCommand, this command cannot change them.',
      ],
    });
  }
  const wrong =
    retire && host.node && isByoh(host.node)
      ? await wrongMetadata(host, host.node, operator, await readClusterKey(api, operator.namespace), user)
      : [];
  const staleAnnotations = wrong.includes('hash') || wrong.includes('username');
  return { ...observed, ...goal, loggedInWith, user, files, staleAnnotations };
}

const addNewKey: Step<KeyState> = ({ files, loggedInWith, newKey: { publicKeyLine } }) => {
  const lacking = files.filter(({ keys }) => keys.includes(loggedInWith) && !keys.includes(publicKeyLine));
  return (
    lacking.length > 0 && {
      id: 'add-key',
      summary: `Add the new key to ${lacking.map(({ path }) => path).join(' and ')}`,
      apply: async ({ connect }) => addKey(await connect(), publicKeyLine, loggedInWith),
    }
  );
};

const proveNewKey: Step<KeyState> = ({ loggedInWith, newKey, user }) =>
  loggedInWith !== newKey.publicKeyLine && {
    id: 'prove-key',
    summary: `Log in as ${user} with the new key`,
    async apply({ access, target: { host }, signal }) {
      const session = await access.logIn(host, signal, { keys: [newKey] }).catch((error: unknown) => {
        if (!(error instanceof LoginRefused)) throw error;
        const hints = [
          'The key is in its file, so PubkeyAcceptedAlgorithms in sshd_config may rule out this type of key.',
          `To look: ${pluginCommand('ssh', host.name)}`,
        ];
        throw new LoginRefused(error.message, { hints });
      });
      // A line's options can let a key in and keep it from running anything.
      await findKeys({ session, signal }, [newKey.publicKeyLine]).finally(() => session.close());
    },
  };

/** The operator goes over the Nodes once, and misses one that it was configuring with the old key just then. */
const annotateNode: Step<KeyState> = ({ staleAnnotations, host, newKey, user, operator }) =>
  staleAnnotations && {
    id: 'claim-node',
    summary: `On Node ${host.name}, set pub-key-hash and username`,
    needs: rights.editNode,
    apply: ({ api, target }) =>
      updateNode(api, target.node, async () => {
        // The passphrase is the Secret's bytes, which may be the same key in another encoding.
        const stored = await readClusterKey(api, operator.namespace);
        requireSameKey(stored, newKey);
        const username = await encryptUsername(user, stored.bytes);
        return {
          metadata: { annotations: { [annotations.keyHash]: stored.keyHash, [annotations.username]: username } },
        };
      }),
  };

const removeOldKeys: Step<KeyState> = ({ files, retire = [], newKey, operator }) => {
  const holding = files.filter(({ keys }) => keys.some((key) => retire.includes(key)));
  return (
    holding.length > 0 && {
      id: 'remove-key',
      summary: `Remove the old key from ${holding.map(({ path }) => path).join(' and ')}`,
      details: retire.map(fingerprintOfLine),
      async apply({ api, connect }) {
        const remote = await connect();
        requireSameKey(await readClusterKey(api, operator.namespace), newKey);
        await removeKeys(remote, retire, newKey.publicKeyLine);
      },
    }
  );
};

/** One BYOH host's part of `rotate-key`. When it has succeeded, the new key has logged in. */
export function authorizeKey(goal: HostKeyGoal): Action<KeyState> {
  return {
    name: 'rotate-key',
    done: 'rotated',
    observe: (context, observed) => observe(context, observed, goal),
    steps: [addNewKey, proveNewKey, annotateNode, removeOldKeys],
  };
}
