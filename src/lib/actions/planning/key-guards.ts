import { PluginError } from '../../errors.ts';
import type { PrivateKey } from '../../fleet/keys/private-key.ts';
import { fingerprintOfLine, splitKeyLine } from '../../fleet/keys/public-key.ts';
import { keyHolder, type KeySecret } from '../../fleet/keys/rotation.ts';
import { finishingCommand, leaseName } from '../../fleet/model/host-lease.ts';
import { internalIp, isByoh } from '../../fleet/model/hosts.ts';
import { keySecretName } from '../../fleet/model/names.ts';
import type { Operator } from '../../fleet/model/objects.ts';
import { required, type Snapshot } from '../../fleet/model/snapshot.ts';
import { isAmong } from '../../fleet/operator/contract.ts';
import { instancesName } from '../../fleet/parse/config-maps.ts';
import type { MachineSet } from '../../fleet/parse/machine-set.ts';
import { patchConfigMapCommand, pluginCommand } from '../../invocation.ts';
import { count } from '../../units.ts';
import { byohHosts, leftBehind, replacements } from './key-replacements.ts';

export interface KeyRequest {
  newKey: PrivateKey;
  replaceMachines: boolean;
  templateHasKey: boolean;
}

/** What decides whether the key in the Secret may change. */
export interface KeyChange extends KeyRequest {
  snapshot: Snapshot;
  secret: KeySecret;
  machineSets: readonly MachineSet[];
}

type Guard = (change: KeyChange, operator: Operator) => PluginError | false | (PluginError | false)[];

/** vSphere never runs the operator's first-boot script, and on Nutanix that depends on the image. */
const keyInTemplate = ['VSphere', 'Nutanix'];
/** The releases whose SSH client signs with SHA-2 for an RSA key. */
const rsaSha2 = { from: '5.1.1', except: ['6.0.0'] };

const refusal = (message: string, ...hints: string[]): PluginError => new PluginError(message, { hints });
const isRsa = ({ publicKeyLine }: PrivateKey): boolean => splitKeyLine(publicKeyLine).type === 'ssh-rsa';
const usesTemplate = (snapshot: Snapshot): boolean =>
  keyInTemplate.includes(required(snapshot, 'infrastructure').platform);

export function operatorIsDown(): PluginError {
  return refusal(
    'the operator is not running, and it has to take up the new key',
    `To see why: ${pluginCommand('status')}`,
  );
}

const operatorRuns: Guard = (_, { ready, deployment }) => (!ready || deployment.replicas === 0) && operatorIsDown();

const releaseFits: Guard = ({ newKey, secret }, { contract }) => [
  !contract.keyHash &&
    refusal(
      'this release of the operator does not replace Machines for a new key, and would be locked out of them',
      'Upgrade the operator first.',
    ),
  // Our own login would use SHA-2, and so prove nothing. With an RSA key already in use, the hosts are known to cope.
  isRsa(newKey) &&
    !isRsa(secret.key) &&
    !isAmong(contract.release, rsaSha2) &&
    refusal(
      'this release of the operator uses an RSA key only with SHA-1, which newer versions of OpenSSH refuse',
      'Use an ECDSA or Ed25519 key.',
    ),
];

const secretIsOurs: Guard = ({ secret: { immutable, controller } }) => [
  immutable && refusal(`secret ${keySecretName} is immutable`, 'Make it again with the same file, and mutable.'),
  controller !== undefined &&
    refusal(
      `${controller} controls secret ${keySecretName}, and would put the old key back`,
      "Stop it from doing so, and remove it from the secret's ownerReferences.",
    ),
];

/** A Machine could be deleted under another run, and that run's login could be taken away. */
const noOtherRun: Guard = ({ snapshot }) =>
  required(snapshot, 'leases').map(({ name, holder, abandoned, record }) => {
    if (name === leaseName(keyHolder)) return false;
    const work = `${record?.command ?? 'a command'} on ${record?.host ?? name}`;
    if (!abandoned) return refusal(`${holder} is running ${work}`, 'Wait for it to end.');
    const host = snapshot.fleet.hosts.find((each) => leaseName(each) === name);
    const finish = finishingCommand(record?.host ?? name, record, host);
    return record?.undo.length !== 0 && refusal(`${work} did not finish`, `To finish it first: ${finish}`);
  });

/** At a BYOH Node whose entry it cannot find, the operator stops half way: Machines go, and new ones get the old key. */
const entriesAreFound: Guard = ({ snapshot }, { namespace }) =>
  byohHosts(snapshot).map(({ name, node, entry, duplicateEntries = [] }) => {
    const entries = [...(entry ? [entry] : []), ...duplicateEntries];
    const next = `To see what to do: ${pluginCommand('status', name)}`;
    if (!entry) return refusal(`BYOH Node ${name} has no entry in ${instancesName}`, next);
    if (entries.some(({ username }) => !username?.trim()))
      return refusal(`the entry of ${name} in ${instancesName} is not username=USER`, next);
    if (entries.some(({ username }) => username !== entry.username))
      return refusal(`${name} has entries for different users in ${instancesName}`, next);
    if (!node || !isByoh(node)) return false;
    // Here the operator resolves no name, and minds the case.
    if (node.addresses.some(({ address }) => entries.some((each) => each.address === address))) return false;
    const address = internalIp(node.addresses) ?? 'ADDRESS';
    const rename = patchConfigMapCommand(instancesName, namespace, { [entry.address]: null, [address]: entry.value });
    return refusal(
      `Node ${name} does not list ${entry.address} as an address, so the operator would stop half way through the change of key`,
      `Name the entry by its address until the key has changed: ${rename}`,
    );
  });

const machinesComeBack: Guard = ({ snapshot, machineSets }) =>
  replacements(snapshot).map(
    ({ machine }) =>
      !machineSets.some(({ name, deletedAt }) => name === machine.machineSet && !deletedAt) &&
      refusal(
        `Machine ${machine.name} has no MachineSet to make it again`,
        'Move its work to the Machines of a MachineSet, and delete it first.',
      ),
  );

/** Before it deletes a Machine, the operator asks for the Node of each other one that is Running in that MachineSet. */
const machinesHaveNodes: Guard = ({ snapshot }) => {
  const machines = replacements(snapshot).map(({ machine }) => machine);
  return machines.map(
    ({ name, phase, nodeName, machineSet }) =>
      phase === 'Running' &&
      nodeName === undefined &&
      machineSet !== undefined &&
      machines.some((other) => other.name !== name && other.machineSet === machineSet) &&
      refusal(
        `Machine ${name} is Running with no Node, which can crash the operator as it replaces the others of MachineSet ${machineSet}`,
        `Delete it, or give it a Node first: ${pluginCommand('configure', name)}`,
      ),
  );
};

const userHasAgreed: Guard = ({ snapshot, newKey, replaceMachines, templateHasKey }) => {
  const machines = replacements(snapshot).length;
  if (machines === 0) return false;
  return [
    !replaceMachines &&
      refusal(
        `a new key makes the operator delete and replace ${count(machines, 'Machine')}`,
        'To allow that, add --replace-machines.',
      ),
    !templateHasKey &&
      usesTemplate(snapshot) &&
      refusal(
        'new Machines boot with the key that is in their template, and the operator deletes each one that lacks the new key',
        'Put this line in C:\\ProgramData\\ssh\\administrators_authorized_keys in the template of each Windows MachineSet:',
        `  ${newKey.publicKeyLine}`,
        'Then add --template-has-key.',
      ),
  ];
};

const guards = [
  operatorRuns,
  releaseFits,
  secretIsOurs,
  noOtherRun,
  entriesAreFound,
  machinesComeBack,
  machinesHaveNodes,
  userHasAgreed,
];

export function keyRefusals(change: KeyChange): PluginError[] {
  const operator = required(change.snapshot, 'operator');
  return guards.flatMap((guard) => guard(change, operator)).filter((found) => found !== false);
}

/** All the reasons at once, so that the user does not meet them one run at a time. */
export function asOneRefusal(lead: string, reasons: readonly PluginError[]): PluginError | undefined {
  const [first, ...rest] = reasons;
  if (!first || rest.length === 0) return first;
  return new PluginError(`${lead}, for ${reasons.length} reasons`, {
    exitCode: rest.every(({ exitCode }) => exitCode === first.exitCode) ? first.exitCode : undefined,
    hints: reasons.flatMap(({ message, hints }) => [message, ...hints.map((hint) => `  ${hint}`)]),
  });
}

export function keyWarnings({ snapshot, secret, machineSets, newKey, templateHasKey }: KeyChange): string[] {
  const emptySets = machineSets.filter(({ windows, replicas }) => windows && replicas === 0);
  const stray = secret.rotation?.newKey;
  return [
    ...leftBehind(snapshot).map(({ name }) => `the operator does not manage ${name}, so it keeps the old key only`),
    ...(usesTemplate(snapshot) && !templateHasKey ? emptySets : []).map(
      ({ name }) => `put the new key in the template of MachineSet ${name} before it is scaled up`,
    ),
    ...(stray === undefined || [newKey.publicKeyLine, secret.key.publicKeyLine].includes(stray)
      ? []
      : [`an unfinished run may have added the key ${fingerprintOfLine(stray)} to hosts, and it stays there`]),
  ];
}
