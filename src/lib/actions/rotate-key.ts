import { atMost, pause } from '../abortable.ts';
import { listIfServed } from '../cluster/client/api.ts';
import { paths } from '../cluster/client/paths.ts';
import {
  forgetRotation,
  isRecorded,
  operatorHasTakenUp,
  readKeySecret,
  recordRotation,
  requireSameKey,
  storeKey,
} from '../cluster/resources/key-rotation.ts';
import { rights } from '../cluster/resources/rights.ts';
import { PluginError } from '../errors.ts';
import type { PrivateKey } from '../fleet/keys/private-key.ts';
import { fingerprintOfLine } from '../fleet/keys/public-key.ts';
import { keyHolder, rotationTo } from '../fleet/keys/rotation.ts';
import { keySecretName, userDataName } from '../fleet/model/names.ts';
import { required, requiredIfServed, type Snapshot } from '../fleet/model/snapshot.ts';
import { requireRelease } from '../fleet/operator/require-release.ts';
import { parseMachineSet } from '../fleet/parse/machine-set.ts';
import { pluginCommand } from '../invocation.ts';
import { count, shortDuration } from '../units.ts';
import type { HostKeyGoal } from './authorize-key.ts';
import { type ClusterContext, readAgain } from './context/cluster-context.ts';
import { type Action, type ChangeContext, type ObserveContext, PlanOutdated, type Step } from './engine/action.ts';
import type { HostResult } from './engine/result.ts';
import { runAction, type RunnerOptions } from './engine/runner.ts';
import { failuresIn, KeyHosts } from './key-hosts.ts';
import {
  asOneRefusal,
  type KeyChange,
  keyRefusals,
  type KeyRequest,
  keyWarnings,
  operatorIsDown,
} from './planning/key-guards.ts';
import { byohHosts, type Replacement, replacements } from './planning/key-replacements.ts';
import type { Observed } from './planning/observed.ts';

export interface RotationRequest extends KeyRequest {
  /** From `-i`: a further key to try on hosts. */
  identity?: PrivateKey;
}

/** What stays the same from one look to the next. */
interface Run extends RotationRequest {
  context: ClusterContext;
  hosts: KeyHosts;
  /** The key that the Secret had, and the Machines that the plan named, when the user was asked. */
  firstKey: PrivateKey;
  named: readonly Replacement[];
}

interface RotationState extends Observed, KeyChange {
  run: Run;
  /** The Secret does not have the new key yet. */
  switches: boolean;
  /** The public keys that hosts are to lose. */
  oldKeys: readonly string[];
}

const operatorPatienceMs = 10 * 60_000;
const refused = 'the key cannot be changed';

/** The key that a host is sure to take comes first, since sshd may penalise a refused login. */
function hostGoal({ newKey, firstKey, identity }: Run, retire?: readonly string[]): HostKeyGoal {
  const keys = [...(retire ? [newKey] : []), firstKey, identity, newKey].filter((key) => key !== undefined);
  const logins = keys.filter((key, index) => keys.findIndex(({ keyHash }) => keyHash === key.keyHash) === index);
  return { newKey, logins, retire };
}

function unnamedMachines({ named }: Run, snapshot: Snapshot): string[] {
  return replacements(snapshot)
    .filter(({ machine }) => !named.some((known) => known.machine.uid === machine.uid))
    .map(({ machine }) => machine.name);
}

async function observe(run: Run, { api, firstLook }: ObserveContext, observed: Observed): Promise<RotationState> {
  const { newKey, hosts } = run;
  // Without the entries, a BYOH host with no Node would be missed.
  required(observed.snapshot, 'entries');
  const secret = await readKeySecret(api, observed.operator.namespace);
  const machineSets = (await listIfServed(api, paths.machineSets())).map(parseMachineSet);
  const switches = secret.key.keyHash !== newKey.keyHash;
  if (switches) requireSameKey(secret.key, run.firstKey);
  const { oldKeys } = rotationTo(newKey, secret);
  const finishes = !switches && secret.rotation !== undefined;
  if (firstLook) await hosts.look(hostGoal(run, finishes ? oldKeys : undefined));
  const state = { ...observed, ...run, run, secret, machineSets, switches, oldKeys };
  const away = finishes ? failuresIn(hosts.planned).map(({ message }) => message) : [];
  return { ...state, warnings: switches || finishes ? [...keyWarnings(state), ...away] : [] };
}

/** Reads the cluster afresh, and throws unless a new key would do just what the plan said. */
async function lookAgain(state: RotationState, { api, signal }: ChangeContext): Promise<Snapshot> {
  const machineSets = (await listIfServed(api, paths.machineSets())).map(parseMachineSet);
  const snapshot = await readAgain(state.run.context, signal);
  requiredIfServed(snapshot, 'machines');
  required(snapshot, 'entries');
  const refusal = refusalOf({ ...state, snapshot, machineSets }, []);
  if (refusal) throw refusal;
  return snapshot;
}

function refusalOf(state: RotationState, ofHosts: readonly PluginError[]): PluginError | undefined {
  const unnamed = unnamedMachines(state.run, state.snapshot).join(', ');
  if (unnamed === '') return asOneRefusal(refused, [...keyRefusals(state), ...ofHosts]);
  return new PluginError(`the operator would also replace ${unnamed}, which the plan did not name`, {
    hints: ['The key has not been changed. Run the command again for a new plan.'],
  });
}

function hostLines({ hosts }: Run): string[] {
  return hosts.planned.flatMap(({ name, changes }) => changes.map(({ summary }) => `${name}: ${summary}`));
}

const acceptReplacements: Step<RotationState> = (state) => {
  const { named } = state.run;
  return (
    state.switches &&
    named.length > 0 && {
      id: 'accept-replacements',
      summary: `Accept that the operator deletes and replaces ${count(named.length, 'Machine')}`,
      details: named.map(({ text }) => text),
      disruptive: true,
      apply: async (context) => void (await lookAgain(state, context)),
    }
  );
};

const recordOldKey: Step<RotationState> = ({ switches, newKey, secret, operator: { namespace } }) =>
  switches &&
  !isRecorded(newKey, secret) && {
    id: 'record-old-key',
    summary: `Note the old public key on secret ${keySecretName}`,
    needs: rights.changeKey(namespace),
    apply: ({ api }) => recordRotation(api, namespace, newKey),
  };

/** Where the Secret was given the key by other means, this is all that there is to do. */
const authorizeNewKey: Step<RotationState> = ({ run, switches, secret, snapshot }) => {
  const lacking = run.hosts.planned.filter(({ outcome }) => outcome !== 'unchanged');
  const hosts = switches ? byohHosts(snapshot).length : secret.rotation ? 0 : lacking.length;
  return (
    hosts > 0 && {
      id: 'authorize-new-key',
      summary: `Add the new key to ${count(hosts, 'BYOH host')}, and log in with it`,
      details: hostLines(run),
      shownFirst: true,
      refusal: switches ? undefined : asOneRefusal('the hosts cannot be checked', failuresIn(lacking)),
      apply: (context) => run.hosts.change(context, hostGoal(run)),
    }
  );
};

const changeSecret: Step<RotationState> = (state) => {
  const { run, newKey, secret, operator } = state;
  return (
    state.switches && {
      id: 'change-key',
      summary: `Put the new key in secret ${keySecretName}`,
      details: [
        `old: ${fingerprintOfLine(secret.key.publicKeyLine)}`,
        `new: ${fingerprintOfLine(newKey.publicKeyLine)}`,
      ],
      disruptive: true,
      refusal: refusalOf(state, failuresIn(run.hosts.planned)),
      needs: rights.changeKey(operator.namespace),
      async apply(context) {
        await storeKey(context.api, operator.namespace, newKey, async ({ key }) => {
          requireSameKey(key, run.firstKey);
          const [newcomer] = run.hosts.unproven(await lookAgain(state, context));
          if (newcomer) throw new PlanOutdated(`${newcomer.name} has become a BYOH host`);
        });
        await catchLatecomers(run, context);
      },
    }
  );
};

/** No precondition covers other objects. A host that came in the last moment needs the old key, which only this run has. */
async function catchLatecomers(run: Run, context: ChangeContext): Promise<void> {
  const snapshot = await readAgain(run.context, context.signal);
  for (const name of unnamedMachines(run, snapshot))
    context.terminal.warn(`Machine ${name} was made as the key changed. If it has the old key, it is replaced too`);
  if (run.hosts.unproven(snapshot).length > 0)
    await run.hosts.change(context, hostGoal(run), (latest) => run.hosts.unproven(latest));
}

const awaitOperator: Step<RotationState> = ({ switches, snapshot, secret, newKey, operator }) =>
  (switches || (secret.rotation !== undefined && required(snapshot, 'userData') !== 'fresh')) && {
    id: 'await-operator',
    summary: `Wait for the operator to annotate the Nodes and rewrite secret ${userDataName}`,
    refusal: operator.ready ? undefined : operatorIsDown(),
    needs: rights.readUserData,
    async apply({ api, signal }) {
      const tookUp = await atMost(operatorPatienceMs, signal, async (signal) => {
        while (!(await operatorHasTakenUp(api.withSignal(signal), operator.namespace, newKey)))
          await pause(1000, signal);
        return true;
      });
      if (tookUp) return;
      throw new PluginError(`the operator has not taken up the new key after ${shortDuration(operatorPatienceMs)}`, {
        hints: [`To see why: ${pluginCommand('diagnose')}`, 'Then run the same command again, to remove the old key.'],
      });
    },
  };

const retireOldKey: Step<RotationState> = ({ run, switches, secret, snapshot, oldKeys }) =>
  (switches || secret.rotation !== undefined) &&
  byohHosts(snapshot).length > 0 &&
  oldKeys.length > 0 && {
    id: 'retire-old-key',
    summary: `Remove the old key from ${count(byohHosts(snapshot).length, 'BYOH host')}`,
    details: [...oldKeys.map(fingerprintOfLine), ...(switches ? [] : hostLines(run))],
    disruptive: true,
    needs: rights.editNode,
    apply: (context) => run.hosts.change(context, hostGoal(run, oldKeys)),
  };

const forgetOldKey: Step<RotationState> = ({ switches, secret, newKey, operator: { namespace } }) =>
  (switches || secret.rotation !== undefined) && {
    id: 'forget-old-key',
    summary: `Take the note off secret ${keySecretName}`,
    needs: rights.changeKey(namespace),
    apply: ({ api }) => forgetRotation(api, namespace, newKey),
  };

const steps = [
  acceptReplacements,
  recordOldKey,
  authorizeNewKey,
  changeSecret,
  awaitOperator,
  retireOldKey,
  forgetOldKey,
];

/** Moves the cluster to a new key. At every moment, each BYOH host takes the key that is in the Secret. */
export async function rotateKey(
  context: ClusterContext,
  request: RotationRequest,
  options: RunnerOptions,
): Promise<{ cluster?: HostResult; hosts: readonly HostResult[] }> {
  requireRelease(context.operator);
  const hosts = new KeyHosts(context, options);
  const firstKey = await context.access.clusterKey();
  const run: Run = { ...request, context, hosts, firstKey, named: replacements(context.snapshot) };
  const action: Action<RotationState> = {
    name: 'rotate-key',
    done: 'rotated',
    observe: (context, observed) => observe(run, context, observed),
    steps,
  };
  const [cluster] = await runAction(context, action, [keyHolder], options);
  return { cluster, hosts: hosts.results };
}
