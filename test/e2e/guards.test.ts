import { webcrypto } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.js';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { IGNORE, KEY_HASH, VERSION } from '../lab/operator/names.ts';
import { brokenProgram } from '../lab/programs/index.ts';
import { projectRoot } from '../lab/tools.ts';
import { waitFor } from '../lab/wait.ts';
import {
  addPod,
  annotate,
  GO,
  happenings,
  payloadOf,
  plugin,
  refuses,
  succeeds,
  troubles,
  TRUST,
  useLab,
} from './harness.ts';

const load = useLab();
let builds = 0;

/** Builds the plugin with some of its source replaced, and gives the way to start that one. */
async function without(lab: Lab, edits: Record<string, [RegExp, string]>) {
  const root = join(lab.laptop.home, `mutant-${++builds}`);
  const setup = (build) => {
    for (const [file, [guard, replacement]] of Object.entries(edits)) {
      build.onLoad({ filter: new RegExp(`/src/lib/${file}$`) }, ({ path }) => {
        const source = readFileSync(path, 'utf8');
        expect(source).toMatch(guard);
        return { loader: 'ts', contents: source.replace(guard, replacement) };
      });
    }
  };
  cpSync(join(projectRoot, 'dist'), join(root, 'dist'), { recursive: true });
  writeFileSync(join(root, 'dist/main.cjs'), (await bundle([{ name: 'without', setup }])).text);
  for (const name of ['bin', 'payload', 'package.json', 'oclif.manifest.json'])
    cpSync(join(projectRoot, name), join(root, name), { recursive: true });
  return (line: string) => lab.start([join(root, 'bin/oc-windows.js'), ...line.split(' ')]);
}

/** Makes a function return at once. */
const skip = (name: string, value = ''): [RegExp, string] => [
  new RegExp(`(function ${name}\\([^]*?\\): [^\\n]*\\{\\n)`),
  `$1return ${value};`,
];
const REPAIR = `repair win-a --only annotations ${GO}`;
const annotationsOf = async (lab: Lab) => (await lab.node('win-a'))?.metadata.annotations;

test('1: version beside a wrong hash costs the Machine', async () => {
  const lab = await load({ scenario: 'machine-lost-ip' });
  await annotate(lab, 'win-a', { [KEY_HASH]: 'of another key' });
  const mutant = await without(lab, {
    'actions/claims.ts': skip('wrongClaims', '[]'),
    'actions/guards.ts': skip('requireSafe'),
    'actions/proof.ts': skip('requireRightHash'),
  });
  await mutant(REPAIR).ended;
  await waitFor('the operator to delete it', () => lab.losses.includes('machine/win-a'));
  await expect.poll(() => lab.operator.deeds).toEqual([{ verb: 'delete-machine', host: 'win-a' }]);
});

test('2: version without proof hides a broken host from the operator for good', async () => {
  const lab = await load({ scenario: 'machine-lost-ip' });
  const file = lab.host('win-a').path('C:\\k\\cni\\win-bridge.exe');
  writeFileSync(file, 'damaged');
  await refuses(lab, REPAIR, 1, /win-bridge.exe is missing or different/);
  await (
    await without(lab, { 'actions/guards.ts': skip('requireMatch') })
  )(REPAIR).ended;
  expect([(await annotationsOf(lab))?.[VERSION], await lab.operator.visitAll(), readFileSync(file, 'utf8')]).toEqual([
    lab.settings.release.version,
    [],
    'damaged',
  ]);
});

test('4: with no hold, the operator kills the containers under us', async () => {
  const lab = await load({ scenario: 'version-missing' });
  await addPod(lab, 'web', 'win-a');
  await waitFor('the pod to run', () =>
    lab
      .host('win-a')
      .processes()
      .some(({ name }) => name.includes('shim')),
  );
  const running = (await without(lab, { 'actions/hold.ts': skip('holdFor') }))(REPAIR);
  const [killed] = await waitFor(
    'the operator to pounce',
    () => happenings(lab, 'win-a', 'containers-killed').length > 0 && happenings(lab, 'win-a', 'containers-killed'),
  );
  running.child.kill('SIGKILL');
  expect(killed).toMatchObject({ pods: ['default/web'] });
});

test('5: what is not written down is never undone', async () => {
  const lab = await load({ scenario: 'version-missing' });
  const running = (
    await without(lab, { 'actions/steps/holds.ts': [/await lease\.remember\(\{ kind: 'ignored-machine'.*/, ''] })
  )(REPAIR);
  await waitFor('the label', () => lab.cluster.seen.machines.get('win-a')?.metadata.labels?.[IGNORE]);
  running.child.kill('SIGKILL');
  await running.ended;
  await succeeds(lab, 'repair --only operator');
  expect(lab.cluster.seen.machines.get('win-a')?.metadata.labels).toHaveProperty([IGNORE]);
});

test('3, 6, 7, 8 and 9: the Lease, the rollback, the secrets, the host key and the CSR rules each keep a harm away', async () => {
  const lab = await load({ scenario: 'healthy' });
  const guards: Record<string, [RegExp, string]> = {
    'actions/held-lease.ts': skip('requireFree'),
    'actions/undo.ts': skip('bringBack'),
    'fleet/redact.ts': skip('redact', 'text'),
    'host/keys/trust.ts': [/(knows\(key: HostKey\): boolean \{)/, '$1 return true;'],
    'fleet/csr-rules.ts': [/return \{ kind, refusal \}/, 'return { kind }'],
  };
  const runWithout = async (file: string, line: string) => (await without(lab, { [file]: guards[file] }))(line).ended;

  const spec = {
    holderIdentity: 'a colleague',
    leaseDurationSeconds: 600,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  await lab.api.create(paths.leases(lab.settings.namespace), {
    metadata: { name: 'oc-windows-win-b', labels: { 'oc-windows/lease': 'true' } },
    spec,
  });
  await refuses(lab, 'cordon win-b', 1, /a colleague has been working on win-b/);
  expect((await runWithout('actions/held-lease.ts', 'cordon win-b')).stdout).toBe('node/win-b cordoned\n');
  expect(await lab.api.list(paths.leases(lab.settings.namespace))).toEqual([]);

  appendFileSync(lab.host('win-b').path('C:\\var\\log\\kubelet\\kubelet.log'), 'http://user:hunter2@proxy\n');
  await runWithout('fleet/redact.ts', `gather win-b --to leaky.tgz ${TRUST}`);
  expect(gunzipSync(readFileSync(join(lab.laptop.home, 'leaky.tgz'))).toString()).toContain('hunter2');

  await succeeds(lab, `cp win-b:C:/k/kubelet.conf first ${TRUST}`);
  await lab.host('win-b').regenerateHostKeys();
  await refuses(lab, 'cp kubeconfig win-b:C:/leaked', 1, /host key/);
  await runWithout('host/keys/trust.ts', 'cp kubeconfig win-b:C:/leaked');
  expect(existsSync(lab.host('win-b').path('C:\\leaked'))).toBe(true);

  lab.controllers.machineApprover.enabled = false;
  await Promise.all([requestServing(lab, 'own', 'win-a'), requestServing(lab, 'greedy', 'api.lab.test')]);
  const signed = async () =>
    (await lab.api.list(paths.csrs()))
      .filter(({ status, metadata }) => status.conditions && !metadata.name.startsWith('csr-'))
      .map(({ metadata }) => metadata.name);
  expect((await plugin(lab, 'repair win-a --only csrs')).stderr).toContain(
    "greedy is not approved, because it asks for the name api.lab.test, which is not the host's",
  );
  expect(await signed()).toEqual(['own']);
  await runWithout('fleet/csr-rules.ts', 'repair win-a --only csrs');
  expect(await signed()).toEqual(['greedy', 'own']);

  await succeeds(lab, 'payload fetch --to mine');
  writeFileSync(
    join(lab.laptop.home, 'mine/kube-node/kubelet.exe'),
    brokenProgram(payloadOf(lab, 'kubelet.exe').content),
  );
  await runWithout('actions/undo.ts', `payload push win-a --payload mine ${GO}`);
  await waitFor('the node to be lost', async () => (await troubles(lab)).includes('node/not-ready'));
});

async function requestServing(lab: Lab, name: string, serves: string) {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const extensions = [new SubjectAlternativeNameExtension([{ type: 'dns', value: serves }])];
  const request = await Pkcs10CertificateRequestGenerator.create({
    name: 'O=system:nodes, CN=system:node:win-a',
    keys,
    signingAlgorithm: algorithm,
    extensions,
  });
  const spec = {
    request: btoa(request.toString('pem')),
    signerName: 'kubernetes.io/kubelet-serving',
    usages: ['digital signature', 'server auth'],
  };
  const input = JSON.stringify({
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { name },
    spec,
  });
  expect(
    await lab.run(
      ['kubectl', 'create', '--validate=false', '-f', '-', '--as=system:node:win-a', '--as-group=system:nodes'],
      { input },
    ),
  ).toMatchObject({ code: 0 });
}

test('10: a write with no precondition undoes what the operator has just done', async () => {
  const lab = await load({ scenario: 'healthy' });
  await lab.scaleOperator(0);
  const mutant = await without(lab, {
    'cluster/update.ts': [/\.\.\.patch\.metadata, resourceVersion/, '...patch.metadata'],
  });
  const hashAfterRace = async (start: (line: string) => Promise<unknown>) => {
    await annotate(lab, 'win-a', { [KEY_HASH]: 'of another key' });
    const stop = lab.front.intercept(
      /^PATCH \/api\/v1\/nodes\/win-a/,
      async () => void (stop(), await annotate(lab, 'win-a', { [KEY_HASH]: '' })),
    );
    await start(REPAIR);
    return (await annotationsOf(lab))?.[KEY_HASH];
  };
  expect(await hashAfterRace((line) => plugin(lab, line))).toBe('');
  expect(await hashAfterRace((line) => mutant(line).ended)).toMatch(/^[\da-f]{64}$/);
});
