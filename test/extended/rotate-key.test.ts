import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { annotate, GO, json, plugin, refuses, succeeds, troubles, TRUST, useLab, words } from '../e2e/harness.ts';
import {
  expectNobodyLockedOut,
  expectRotated,
  newKeyOf,
  ROTATE,
  secretPath,
  storedKey,
  takes,
} from '../e2e/key-rotation.ts';
import { paths } from '../lab/api/paths.ts';
import type { FrontRequest } from '../lab/front/requests.ts';
import type { Lab } from '../lab/index.ts';
import { encryptUsername, keyHash, newPrivateKey, publicKeyLine } from '../lab/operator/keys.ts';
import { IGNORE, KEY_FIELD, KEY_HASH, USERNAME } from '../lab/operator/names.ts';
import { addByohNode, addEntry, addMachine, addNode } from '../lab/scenarios/hosts.ts';
import { AUTHORIZED_KEYS, SSHD_CONFIG } from '../lab/windows/ssh/keys.ts';

const load = useLab();

const save = (lab: Lab, name: string, content: string | Buffer) => writeFileSync(join(lab.laptop.home, name), content);
const keysOn = (lab: Lab, name: string, file = AUTHORIZED_KEYS) => readFileSync(lab.host(name).path(file), 'utf8');
const changesKey = ({ method, body }: FrontRequest) => method === 'PATCH' && body.includes(KEY_FIELD);
const announces = (change: string) => (request: FrontRequest) =>
  request.method === 'PUT' && request.body.includes(`\\"change\\":\\"${change}`);

/** The first request that fits waits while `act` runs. */
function before(lab: Lab, fits: (request: FrontRequest) => boolean, act: () => unknown) {
  const end = lab.front.intercept(fits, async () => void (end(), await act()));
}

async function killedAt(lab: Lab, change: string) {
  const running = lab.start(words(`${ROTATE} ${GO}`));
  before(lab, announces(change), () => running.child.kill('SIGKILL'));
  await running.ended;
  await lab.settle();
}

test('the plan names every Machine, only those are lost, and a second run finds nothing to do', async () => {
  const lab = await load({ scenario: 'new-key' });
  await addByohNode(lab, 'win-c');
  await Promise.all([addMachine(lab, 'win-d'), addNode(lab, 'win-e')]);
  await lab.api.patch(paths.machines('win-e'), { metadata: { labels: { [IGNORE]: 'true' } } });
  await lab.settle();
  lab.forgetHistory();
  const keys = keysOn(lab, 'win-a');

  const { stdout } = await succeeds(lab, `${ROTATE} --dry-run ${TRUST}`);
  expect(stdout.split('\n').slice(1, 5)).toEqual([
    '  1. Accept that the operator deletes and replaces 3 Machines (disruptive)',
    '       win-b (Running, MachineSet win)',
    '       win-d (Provisioned, MachineSet win): once it has refused the new key',
    '       win-e (Running, MachineSet win): once its ignore label is taken off',
  ]);
  await refuses(lab, `rotate-key new-key ${GO}`, 1, /add --replace-machines[^]*add --template-has-key/);
  await refuses(lab, `${ROTATE} ${TRUST}`, 2, 'add --yes');
  expect([lab.writes(), keysOn(lab, 'win-a')]).toEqual([[], keys]);

  const { cluster, hosts } = await json(lab, `${ROTATE} ${GO} -v 9`);
  expect(cluster).toMatchObject({ name: 'cloud-private-key', outcome: 'changed' });
  expect(hosts.map(({ name, changes }) => [name, changes.map(({ id }) => id)])).toEqual([
    ['win-a', ['add-key', 'prove-key', 'remove-key']],
    ['win-c', ['add-key', 'prove-key', 'remove-key']],
  ]);
  await lab.operator.visitAll();
  expect(lab.losses).toContain('machine/win-d');
  expect(lab.losses.filter((name) => !/\/win-[bd]$/.test(name))).toEqual([]);
  expect(await storedKey(lab)).toEqual(newKeyOf(lab));
  for (const name of ['win-a', 'win-c']) expect(keysOn(lab, name)).toBe(`${publicKeyLine(newKeyOf(lab))}\n`);

  // The bytes are the passphrase of the username annotations, so another encoding must not be stored.
  save(lab, 'same-key', newKeyOf(lab).toString().replaceAll('\n', '\r\n'));
  lab.forgetHistory();
  expect((await succeeds(lab, `rotate-key same-key ${TRUST}`)).stdout).toBe('cloud-private-key: nothing to do\n');
  expect(lab.writes()).toEqual([]);
});

test('the private key goes to the secret and nowhere else', async () => {
  const lab = await load({ scenario: 'new-key' });
  const secrets = [newKeyOf(lab).toString().split('\n')[1], newKeyOf(lab).toString('base64').slice(40, 100)];
  const leaks = (text: string) => secrets.some((secret) => text.includes(secret));
  const carriers: string[] = [];
  lab.front.intercept(
    ({ body }) => leaks(body),
    ({ path }) => void carriers.push(path.replace(/\?.*/, '')),
  );

  const pasted = await lab.run(words('rotate-key', newKeyOf(lab).toString()));
  const { stdout, stderr } = await succeeds(lab, `${ROTATE} ${GO} -v 9 -o json`);

  expect(pasted).toMatchObject({ code: 2, stderr: expect.stringContaining('Give the path of its file') });
  expect([pasted.stderr, stdout, stderr, JSON.stringify(lab.host('win-a').journal)].filter(leaks)).toEqual([]);
  expect(carriers).toEqual([secretPath(lab)]);
});

test('a bad key file, a host that is off, or an operator that is down stops it before any change', async () => {
  const lab = await load({ scenario: 'new-key' });
  const sealed = { type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'secret' } as const;
  save(lab, 'empty', '');
  save(lab, 'public', publicKeyLine(newKeyOf(lab)));
  save(lab, 'sealed', generateKeyPairSync('ed25519').privateKey.export(sealed));
  await refuses(lab, `rotate-key absent ${GO}`, 2, /no such file[^]*NEW_KEY takes the path/);
  await refuses(lab, `rotate-key empty ${GO}`, 2, 'it is empty');
  await refuses(lab, `rotate-key public ${GO}`, 2, /a public key[^]*its private half/);
  await refuses(lab, `rotate-key sealed ${GO}`, 2, /a passphrase[^]*ssh-keygen -p/);

  await lab.host('win-a').powerOff();
  await refuses(lab, `${ROTATE} ${GO} --via direct`, 1, 'cannot reach win-a');
  await lab.host('win-a').powerOn();
  await lab.scaleOperator(0);
  await refuses(lab, `${ROTATE} ${GO}`, 1, 'the operator is not running');
  expect(lab.writes()).toEqual([]);
  expect(takes(lab, 'win-a', newKeyOf(lab))).toBe(false);
});

test("other keys, options, encoding and line ends stay, also in the user's own file", async () => {
  const lab = await load({ scenario: 'new-key', shell: 'powershell' });
  await addByohNode(lab, 'win-c');
  const [old, next, other] = [lab.settings.privateKey, newKeyOf(lab), Buffer.from(newPrivateKey())].map(publicKeyLine);
  const others = `# ${old}\r\n${other} Zoë's $(laptop), not ${old.slice(0, 40)}\r\n`;
  writeFileSync(lab.host('win-a').path(AUTHORIZED_KEYS), `${others}no-agent-forwarding ${old} wmco`);
  const own = 'C:\\Users\\Administrator\\.ssh\\authorized_keys';
  mkdirSync(dirname(lab.host('win-c').path(own)));
  writeFileSync(lab.host('win-c').path(own), `${old}\n${other}\n`);
  writeFileSync(lab.host('win-c').path(SSHD_CONFIG), 'AuthorizedKeysFile\t.ssh/authorized_keys\r\n');
  writeFileSync(lab.host('win-c').path(AUTHORIZED_KEYS), `\uFEFF${old}\n`);
  // UTF-16 is how Windows PowerShell's > saves a file, and the operator cannot read it.
  save(lab, 'saved-key', Buffer.from(`\uFEFF${newKeyOf(lab).toString().replaceAll('\n', '\r\n')}`, 'utf16le'));

  const { stderr } = await succeeds(lab, `${ROTATE.replace('new-key', 'saved-key')} ${GO}`);

  expect(stderr).toContain('it is saved as UTF-16');
  expect(keysOn(lab, 'win-a')).toBe(`${others}no-agent-forwarding ${next}\r\n`);
  expect(keysOn(lab, 'win-c', own)).toBe(`${other}\n${next}\n`);
  expect(keysOn(lab, 'win-c')).toBe(`\uFEFF${next}\n`);
  await expectRotated(lab, ['win-a', 'win-c']);
});

test('a Machine that appears after the plan keeps the key from changing, and the old key gives the change up', async () => {
  const lab = await load({ scenario: 'new-key' });
  before(lab, announces('Put the new key'), () => addMachine(lab, 'win-c'));
  await refuses(lab, `${ROTATE} ${GO}`, 1, 'would also replace win-c, which the plan did not name');
  await lab.settle();
  expect(await storedKey(lab)).toEqual(lab.settings.privateKey);
  expect(await troubles(lab)).toContain('operator/key-rotation-unfinished');

  save(lab, 'old-key', lab.settings.privateKey);
  expect((await succeeds(lab, `rotate-key old-key ${GO}`)).stderr).toContain('may have added the key');
  expect(await troubles(lab)).not.toContain('operator/key-rotation-unfinished');
  await expectNobodyLockedOut(lab);
});

test('entries that appear after the plan, even as the secret is written, get the new key too', async () => {
  const lab = await load({ scenario: 'new-key' });
  const [early, late] = await Promise.all(['win-c', 'win-d'].map((name) => lab.cluster.hosts.start({ name })));
  let earlyWasReady = false;
  // The operator reboots a new host as it configures it.
  before(lab, announces('Put the new key'), () => addEntry(lab, early.address).then(() => lab.settle()));
  before(lab, changesKey, async () => {
    earlyWasReady = takes(lab, 'win-c', newKeyOf(lab));
    await addEntry(lab, late.address);
    await lab.settle();
  });
  await succeeds(lab, `${ROTATE} ${GO}`);
  expect(earlyWasReady).toBe(true);
  await expectRotated(lab, ['win-a', 'win-c', 'win-d']);
});

test('another computer finishes a killed run, and mends a Node that the operator missed', async () => {
  const lab = await load({ scenario: 'new-key' });
  await killedAt(lab, 'Remove the old key from 1');
  const { privateKey } = lab.settings;
  expect(takes(lab, 'win-a', privateKey)).toBe(true);
  const username = await encryptUsername('Administrator', privateKey);
  await annotate(lab, 'win-a', { [KEY_HASH]: keyHash(privateKey), [USERNAME]: username });
  const lease = paths.leases(lab.settings.namespace, 'oc-windows-cloud-private-key');
  const record = JSON.parse((await lab.api.read(lease)).metadata.annotations!['oc-windows/record']);
  const elsewhere = JSON.stringify({ ...record, process: { computer: 'another', pid: 1 } });
  await lab.api.patch(lease, { metadata: { annotations: { 'oc-windows/record': elsewhere } } });
  await refuses(lab, `${ROTATE} ${GO}`, 1, 'has been running rotate-key on cloud-private-key');
  await lab.api.patch(lease, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });
  expect((await succeeds(lab, 'status')).stdout).toMatch(/may still take the old one[^]*rotate-key again/);

  const env = { XDG_DATA_HOME: join(lab.laptop.home, 'other') };
  const { code, stderr } = await lab.run(words(`rotate-key new-key ${GO}`), { env });

  expect(code, stderr).toBe(0);
  await expectRotated(lab);
});

test('a host that is away when the old key is removed is left for the next run, and a third key removes both', async () => {
  const lab = await load({ scenario: 'new-key' });
  await addByohNode(lab, 'win-c');
  before(lab, announces('Remove the old key from 2'), () => lab.host('win-c').services.stop('sshd'));
  await refuses(lab, `${ROTATE} ${GO} --via direct`, 1, /cannot reach win-c[^]*run the same command again/);
  expect(['win-a', 'win-c'].map((name) => takes(lab, name, lab.settings.privateKey))).toEqual([false, true]);

  await lab.host('win-c').services.start('sshd');
  const third = Buffer.from(newPrivateKey());
  save(lab, 'third-key', third);
  await succeeds(lab, `rotate-key third-key ${GO}`);
  expect(keysOn(lab, 'win-c')).toBe(`${publicKeyLine(third)}\n`);
  await expectRotated(lab, ['win-a', 'win-c'], third);
});

test('where the secret was changed by hand, -i gives the hosts its key', async () => {
  const lab = await load({ scenario: 'new-key' });
  await lab.api.patch(secretPath(lab), { data: { [KEY_FIELD]: newKeyOf(lab).toString('base64') } });
  save(lab, 'old-key', lab.settings.privateKey);
  await lab.settle();
  await refuses(lab, `rotate-key new-key ${GO}`, 1, 'add -i KEY');
  expect((await plugin(lab, `diagnose win-a ${TRUST}`)).stdout).toContain('rotate-key with the new key');
  await succeeds(lab, `rotate-key new-key -i old-key ${GO}`);
  await expectNobodyLockedOut(lab);
});

test('after Ctrl-C no Lease is left, and the role oc-windows-change is enough to finish', async () => {
  const lab = await load({ scenario: 'new-key' });
  const running = lab.start(words(`${ROTATE} ${GO}`));
  before(lab, announces('Log in as'), () => running.child.kill('SIGINT'));
  expect(await running.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('same command again') });
  expect(await lab.api.list(paths.leases(lab.settings.namespace))).toEqual([]);
  await expectNobodyLockedOut(lab);

  await lab.run(['oc', 'apply', '-f', join(import.meta.dirname, '../../docs/roles.yaml')]);
  await refuses(
    lab,
    `${ROTATE} ${GO} --as me --as-group oc-windows-troubleshoot`,
    3,
    'patch secrets cloud-private-key',
  );
  await succeeds(lab, `${ROTATE} ${GO} --as me --as-group oc-windows-change`);
  await expectRotated(lab);
});
