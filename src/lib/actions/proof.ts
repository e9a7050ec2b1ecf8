import type { Api } from '../cluster/api.ts';
import { readClusterKey } from '../cluster/cluster-key.ts';
import { PluginError } from '../errors.ts';
import { sameName } from '../fleet/host-facts.ts';
import type { Node, Operator } from '../fleet/model.ts';
import { annotations } from '../fleet/names.ts';
import type { Session } from '../host/session.ts';
import type { Visit } from './visit.ts';

/** The operator's own key and user have just logged in. Only this lets a change write `pub-key-hash`. */
export class Proof {
  readonly keyHash: string;

  private constructor(keyHash: string) {
    this.keyHash = keyHash;
  }

  static async of({ run, host, name }: Visit, session: Session): Promise<Proof> {
    const [key, user = session.user] = [await run.access.clusterKey(), await run.access.operatorUser(host)];
    if (session.keyHash === key.keyHash && sameName(session.user, user)) return new Proof(key.keyHash);
    throw new PluginError(`cannot vouch for ${name}: it was not ${user} with the key in ${key.origin} that logged in`, {
      hints: [
        'The annotations tell the operator that its own login works, and another login proves nothing of that.',
        "Put the cluster's public key in administrators_authorized_keys on the host, and run this again without -i or --username.",
      ],
    });
  }
}

/** The operator deletes a Machine whose Node has `version` beside another hash. The key is read afresh: it may have changed. */
export async function requireRightHash(api: Api, { contract, namespace }: Operator, node: Node): Promise<undefined> {
  const hash = node.annotations[annotations.keyHash];
  if (!contract.keyHash || hash === (await readClusterKey(api, namespace)).keyHash) return undefined;
  throw new PluginError(
    `the pub-key-hash of Node ${node.name} is no longer that of the cluster's key, so it must not get a version`,
    {
      hints: ['The key may have been changed while this command ran.'],
    },
  );
}
