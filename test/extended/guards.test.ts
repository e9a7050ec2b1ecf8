import { webcrypto } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.js';
import { paths } from '../lab/api/paths.ts';
import type { Running } from '../lab/commands.ts';
import type { Lab, LabOptions } from '../lab/index.ts';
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
  words,
} from '../e2e/harness.ts';

const load = useLab();
let builds = 0;

type Edit = [guard: RegExp, replacement: string];
type Start = (line: string) => Running;

/** Builds the plugin with some of its source replaced, and gives the way to start that one. */
async function without(lab: Lab, ...edits: Edit[]): Promise<Start> {
  const root = join(lab.laptop.home, `mutant-${++builds}`);
  const applied: Edit[] = [];
  const setup = (build) =>
    build.onLoad({ filter: /\/src\/lib\/.*\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const fitting = path.includes('node_modules') ? [] : edits.filter(([guard]) => guard.test(source));
      applied.push(...fitting);
      return { loader: 'ts', contents: fitting.reduce((text, edit) => text.replace(...edit), source) };
    });
  cpSync(join(projectRoot, 'dist'), join(root, 'dist'), { recursive: true });
  writeFileSync(join(root, 'dist/main.cjs'), (await bundle([{ name: 'without', setup }])).text);
  expect(applied.map(String).sort()).toEqual(edits.map(String).sort());
  for (const name of ['bin', 'payload', 'package.json', 'oclif.manifest.json'])
    cpSync(join(projectRoot, name), join(root, name), { recursive: true });
  return (line) => lab.start([join(root, 'bin/oc-windows.js'), ...line.split(' ')]);
}

/** Tells one story twice, each time in a new lab: with the real build, and with one that lacks the guards. */
async function withAndWithout<T>(options: LabOptions, edits: Edit[], story: (lab: Lab, start: Start) => Promise<T>) {
  const lab = await load(options);
  const guarded = await story(lab, (line) => lab.start(words(line)));
  const other = await load(options);
  return { guarded, unguarded: await story(other, await without(other, ...edits)) };
}

/** Makes a function return at once. */
const skip = (name: string, value = ''): Edit => [
  new RegExp(`(function ${name}\\([^]*?\\): [^\\n]*\\{\\n)`),
  `$1return ${value};`,
];
const REPAIR = `repair win-a --only annotations ${GO}`;
const annotationsOf = async (lab: Lab) => (await lab.node('win-a'))?.metadata.annotations;

test('version beside a wrong hash costs the Machine', async () => {
  const edits = [skip('wrongMetadata', '[]'), skip('requireSafe'), skip('requireRightHash')];
  const deeds = await withAndWithout({ scenario: 'machine-lost-ip' }, edits, async (lab, start) => {
    await annotate(lab, 'win-a', { [KEY_HASH]: 'of another key' });
    await start(REPAIR).ended;
    // A failing Machine is retried after a pause, which `settle` does not wait for.
    const isRepaired = async () => /^[\da-f]{64}$/.test((await annotationsOf(lab))?.[KEY_HASH] ?? '');
    await waitFor('a repair or a deletion', async () => lab.operator.deeds.length > 0 || isRepaired());
    await lab.operator.visitAll();
    return [...new Set(lab.operator.deeds.map(({ verb }) => verb))];
  });
  expect(deeds).toEqual({ guarded: [], unguarded: ['delete-machine'] });
});

test('version without proof hides a broken host from the operator for good', async () => {
  const lab = await load({ scenario: 'machine-lost-ip' });
  const file = lab.host('win-a').path('C:\\k\\cni\\win-bridge.exe');
  writeFileSync(file, 'damaged');
  await refuses(lab, REPAIR, 1, /win-bridge.exe is missing or different/);
  expect(await annotationsOf(lab)).not.toHaveProperty([VERSION]);
  const mutant = await without(lab, skip('requireMatch'));
  await mutant(REPAIR).ended;
  expect([(await annotationsOf(lab))?.[VERSION], await lab.operator.visitAll(), readFileSync(file, 'utf8')]).toEqual([
    lab.settings.release.version,
    [],
    'damaged',
  ]);
});

test('with no hold, the operator kills the containers under us', async () => {
  const killed = await withAndWithout({ scenario: 'version-missing' }, [skip('chooseHold')], async (lab, start) => {
    await addPod(lab, 'web', 'win-a');
    await waitFor('the pod to run', () =>
      lab
        .host('win-a')
        .processes()
        .some(({ name }) => name.includes('shim')),
    );
    // Any event on the Node sends the operator to it. This one comes just before WICD would write the version.
    const stop = lab.front.intercept(
      ({ method, body }) => method === 'PATCH' && body.includes('desired-version'),
      async () => {
        stop();
        await annotate(lab, 'win-a', { noticed: 'true' });
        await lab.operator.idle();
      },
    );
    await start(REPAIR).ended;
    return happenings(lab, 'win-a', 'containers-killed').flatMap(({ pods }) => pods);
  });
  expect(killed).toEqual({ guarded: [], unguarded: ['default/web'] });
});

test('what is not written down is never undone', async () => {
  const edit: Edit = [/\(\) => lease\.remember\(undo, earlier\)/, 'undefined'];
  const stillIgnored = await withAndWithout({ scenario: 'version-missing' }, [edit], async (lab, start) => {
    const isIgnored = async () => IGNORE in ((await lab.api.read(paths.machines('win-a'))).metadata.labels ?? {});
    const running = start(REPAIR);
    await waitFor('the label', isIgnored);
    running.child.kill('SIGKILL');
    await running.ended;
    await succeeds(lab, `repair --only operator,annotations ${GO}`);
    return isIgnored();
  });
  expect(stillIgnored).toEqual({ guarded: false, unguarded: true });
});

test('the Lease, the rollback, the secrets, the host key and the CSR rules each keep a harm away', async () => {
  const lab = await load({ scenario: 'healthy' });
  const runWithout = async (edit: Edit, line: string, ...more: Edit[]) =>
    (await without(lab, edit, ...more))(line).ended;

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
  expect((await runWithout(skip('requireFree'), 'cordon win-b')).stdout).toBe('node/win-b cordoned\n');
  expect(await lab.api.list(paths.leases(lab.settings.namespace))).toEqual([]);

  appendFileSync(lab.host('win-b').path('C:\\var\\log\\kubelet\\kubelet.log'), 'http://user:hunter2@proxy\n');
  const textOf = (bundle: string) => gunzipSync(readFileSync(join(lab.laptop.home, bundle))).toString();
  await succeeds(lab, `gather win-b --to safe.tgz ${TRUST}`);
  await runWithout(skip('redact', 'text'), 'gather win-b --to leaky.tgz');
  expect([textOf('safe.tgz').includes('@proxy'), textOf('safe.tgz').includes('hunter2')]).toEqual([true, false]);
  expect(textOf('leaky.tgz')).toContain('hunter2');

  await lab.host('win-b').regenerateHostKeys();
  await refuses(lab, 'cp kubeconfig win-b:C:/leaked', 1, /host key/);
  expect(existsSync(lab.host('win-b').path('C:\\leaked'))).toBe(false);
  await runWithout([/(knows\(key: HostKey\): boolean \{)/, '$1 return true;'], 'cp kubeconfig win-b:C:/leaked');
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
  await runWithout([/return \{ kind, refusal \}/, 'return { kind }'], 'repair win-a --only csrs');
  expect(await signed()).toEqual(['greedy', 'own']);

  await succeeds(lab, 'payload fetch --to mine');
  writeFileSync(
    join(lab.laptop.home, 'mine/kube-node/kubelet.exe'),
    brokenProgram(payloadOf(lab, 'kubelet.exe').content),
  );
  const push = `payload push win-a --payload mine ${GO}`;
  await refuses(lab, push, 1, /kubelet did not start/);
  expect(lab.host('win-a').services.get('kubelet')?.state).toBe('Running');
  await runWithout(skip('bringBack'), push, skip('hostBringsBack', '[]'));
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

test('a write with no precondition undoes what the operator has just done', async () => {
  const lab = await load({ scenario: 'healthy' });
  await lab.scaleOperator(0);
  const mutant = await without(lab, [/\.\.\.patch\.metadata, resourceVersion/, '...patch.metadata']);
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
