import { expect, test } from 'vitest';
import {
  asOneRefusal,
  type KeyChange,
  keyRefusals,
  keyWarnings,
} from '../../../../src/lib/actions/planning/key-guards.ts';
import { byohHosts, replacements } from '../../../../src/lib/actions/planning/key-replacements.ts';
import { PluginError } from '../../../../src/lib/errors.ts';
import { contractFor, parseRelease } from '../../../../src/lib/fleet/operator/contract.ts';
import { healthyCluster, meta, NOW, snapshotOf, W } from '../../checks/healthy-cluster.ts';

const key = (type: string, base64: string) => ({ publicKeyLine: `${type} ${base64}` });

/** The Machine win-a and the BYOH Node byoh-1, and a user who has given both flags. */
function changeAfter(edit: (cluster) => unknown): KeyChange {
  const cluster = healthyCluster();
  const byoh = {
    ...{ ...cluster.node, ...meta('byoh-1'), labels: { ...cluster.node.labels, [`${W}byoh`]: 'true' } },
    addresses: [{ type: 'InternalIP', address: '10.0.0.2' }],
  };
  const entry = { address: '10.0.0.2', value: 'username=admin', username: 'admin' };
  const request = {
    ...{ replaceMachines: true, templateHasKey: true, newKey: key('ssh-ed25519', 'new') },
    secret: { key: key('ssh-ed25519', 'old'), immutable: false },
    machineSets: [{ name: 'win', windows: true, replicas: 1 }],
  };
  Object.assign(cluster, { byoh, entry, request, entries: [entry], nodes: [cluster.node, byoh] });
  cluster.machine.machineSet = 'win';
  edit(cluster);
  return { ...request, snapshot: snapshotOf(cluster) } as never;
}

const on = (platform: string) => (c) => ((c.infrastructure.platform = platform), (c.request.templateHasKey = false));
const rsaUnder = (release: string) => (c) => {
  c.operator.contract = contractFor(parseRelease(release));
  c.request.newKey = key('ssh-rsa', 'new');
};
const lease =
  (abandoned: boolean, undo: object[], name = 'oc-windows-win-a') =>
  (c) =>
    (c.leases = [{ name, holder: 'ann', abandoned, record: { command: 'reboot', host: 'win-a', undo } }]);
const ignore = (c) => (c.machine.labels[`${W}ignore`] = 'true');
const addNodeless = (machineSet: string) => (c) => {
  c.machines.push({
    ...c.machine,
    ...meta('win-n'),
    labels: c.machine.labels,
    addresses: [],
    nodeName: undefined,
    machineSet,
  });
  c.request.machineSets.push({ name: machineSet, windows: true, replicas: 1 });
};
const loseNode = (c) => (c.nodes = [c.byoh]);

test.each<[string, (c) => unknown, string]>([
  ['no --replace-machines', (c) => (c.request.replaceMachines = false), 'delete and replace 1 Machine'],
  ['vSphere', on('VSphere'), 'in their template'],
  ['Nutanix', on('Nutanix'), 'in their template'],
  ['a Machine with no owner', (c) => delete c.machine.machineSet, 'win-a has no MachineSet'],
  ['a MachineSet that is gone', (c) => (c.request.machineSets = []), 'win-a has no MachineSet'],
  ['a MachineSet that is going', (c) => (c.request.machineSets[0].deletedAt = NOW), 'win-a has no MachineSet'],
  ['a Running Machine with no Node beside another', addNodeless('win'), 'win-n is Running with no Node'],
  ['an operator that is down', (c) => (c.operator.ready = false), 'not running'],
  ['release 1', (c) => (c.operator.contract = contractFor([1, 0, 0])), 'does not replace Machines'],
  ['a first RSA key under 5.1.0', rsaUnder('5.1.0'), 'only with SHA-1'],
  ['a first RSA key under 6.0.0', rsaUnder('6.0.0'), 'only with SHA-1'],
  ['an immutable secret', (c) => (c.request.secret.immutable = true), 'is immutable'],
  ['a secret with a controller', (c) => (c.request.secret.controller = 'ExternalSecret k'), 'put the old key back'],
  ['another run', lease(false, []), 'ann is running reboot on win-a'],
  ['an unfinished run', lease(true, [{ kind: 'cordoned-node' }]), 'reboot on win-a did not finish'],
  ['a BYOH Node with no entry', (c) => (c.entries = []), 'byoh-1 has no entry'],
  ['an entry with no user', (c) => delete c.entry.username, 'is not username=USER'],
  [
    'entries for two users',
    (c) => c.entries.push({ address: 'byoh-1', value: 'username=bob', username: 'bob' }),
    'different users',
  ],
  [
    'an entry that only DNS ties to its Node',
    (c) => Object.assign(c.entry, { address: 'one.example.com', resolved: ['10.0.0.2'] }),
    'would stop half way',
  ],
])('a new key is refused for %s', (_, edit, reason) => {
  expect(keyRefusals(changeAfter(edit)).map(({ message }) => message)).toEqual([expect.stringContaining(reason)]);
});

test.each<[string, (c) => unknown]>([
  ['AWS, with no word of a template', on('AWS')],
  [
    'vSphere with no Machine, and no flag',
    (c) => (on('VSphere')(c), (c.machines = []), (c.request.replaceMachines = false)),
  ],
  ['a Running Machine with no Node in a MachineSet of its own', addNodeless('other')],
  ['a first RSA key under 6.0.1', rsaUnder('6.0.1')],
  ['a second RSA key under 4.0', (c) => (rsaUnder('4.0')(c), (c.request.secret.key = key('ssh-rsa', 'old')))],
  ['a dead run with nothing to undo', lease(true, [])],
  ["the run's own Lease", lease(false, [], 'oc-windows-cloud-private-key')],
  ['an entry with no Node yet', (c) => c.entries.push({ ...c.entry, address: 'new.example.com' })],
])('a new key is not refused for %s', (_, edit) => {
  expect(keyRefusals(changeAfter(edit))).toEqual([]);
});

test.each<[string, (c) => unknown, string[]]>([
  ['running', () => undefined, ['win-a (Running, MachineSet win)']],
  ['ignored', ignore, ['win-a (Running, MachineSet win): once its ignore label is taken off']],
  [
    'without an address',
    (c) => (c.machine.addresses = []),
    ['win-a (Running, MachineSet win): once it has an address'],
  ],
  ['without its Node', loseNode, ['win-a (Running, MachineSet win): if its Node comes back']],
  [
    'still being made',
    (c) => (loseNode(c), (c.machine.phase = 'Provisioning')),
    ['win-a (Provisioning, MachineSet win): once it has refused the new key'],
  ],
  ['being deleted', (c) => (c.machine.deletedAt = NOW), []],
  ['failed', (c) => (c.machine.phase = 'Failed'), []],
  ['ignored and run as a BYOH host', (c) => (ignore(c), (c.node.labels[`${W}byoh`] = 'true')), []],
])('the plan for a Machine that is %s', (_, edit, lines) => {
  expect(replacements(changeAfter(edit).snapshot).map(({ text }) => text)).toEqual(lines);
});

test('an entry with no Node yet is given the key too', () => {
  const { snapshot } = changeAfter((c) => c.entries.push({ ...c.entry, address: '10.0.0.9' }));
  expect(byohHosts(snapshot).map(({ name }) => name)).toEqual(['10.0.0.9', 'byoh-1']);
});

test.each<[string, (c) => unknown]>([
  ['does not manage win-a', (c) => (c.machine.labels = {})],
  ['MachineSet win before it is scaled up', (c) => (on('VSphere')(c), (c.request.machineSets[0].replicas = 0))],
  ['may have added the key', (c) => (c.request.secret.rotation = { newKey: 'ssh-rsa AAAA', oldKeys: [] })],
])('the plan warns: %s', (warning, edit) => {
  expect(keyWarnings(changeAfter(edit))).toEqual([expect.stringContaining(warning)]);
});

test('several reasons are given at once, each with its next step', () => {
  const reasons = [new PluginError('one', { hints: ['Do this.'] }), new PluginError('two')];
  expect(asOneRefusal('no', reasons)).toMatchObject({
    message: 'no, for 2 reasons',
    hints: ['one', '  Do this.', 'two'],
  });
});
