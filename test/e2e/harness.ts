import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { hasCondition } from '../lab/api/objects.ts';
import { paths } from '../lab/api/paths.ts';
import { Bench } from '../lab/index.ts';
import type { Lab, LabOptions } from '../lab/index.ts';
import { decryptUsername, keyHash } from '../lab/operator/keys.ts';
import { IGNORE, KEY_HASH, OPERATOR, USERNAME, VERSION } from '../lab/operator/names.ts';
import { payloadFiles } from '../lab/release/index.ts';

/** One API server for the file. The function that this gives sets a scenario up on it. */
export function useLab(): (options: LabOptions) => Promise<Lab> {
  let bench: Bench;
  beforeAll(async () => void (bench = await Bench.start()));
  afterAll(() => bench?.stop());
  return (options) => bench.load(options);
}

export const TRUST = '--accept-new-host-keys';
export const GO = `--yes ${TRUST} --timeout 90s`;

export const words = (line: string, ...more: string[]) => [
  'oc',
  'windows',
  ...line.split(' ').filter(Boolean),
  ...more,
];

export const plugin = (lab: Lab, line: string, ...more: string[]) => lab.run(words(line, ...more));

export async function succeeds(lab: Lab, line: string, ...more: string[]) {
  const outcome = await plugin(lab, line, ...more);
  expect(outcome.code, `${line}\n${outcome.stdout}${outcome.stderr}`).toBe(0);
  return outcome;
}

export async function refuses(lab: Lab, line: string, code: number, message: RegExp | string, options = {}) {
  const outcome = await lab.run(words(line), options);
  expect(outcome.stderr, `${line}\n${outcome.stderr}`).toMatch(message);
  expect(outcome.stderr).not.toMatch(/\n\s+at |unexpected;/);
  expect(outcome.code, outcome.stderr).toBe(code);
  return outcome;
}

export async function json(lab: Lab, line: string) {
  const { stdout, stderr } = await plugin(lab, `${line} -o json`);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

/** The ids of what is more than information. */
export async function troubles(lab: Lab, line = 'status'): Promise<string[]> {
  return (await json(lab, line)).findings.filter(({ severity }) => severity !== 'info').map(({ id }) => id);
}

export const happenings = (lab: Lab, host: string, ...types: string[]) =>
  lab.host(host).journal.filter(({ type }) => types.includes(type));

export const scriptsOn = (host) =>
  readdirSync(host.path('C:\\Windows\\Temp'))
    .filter((name) => name.startsWith('oc-windows-'))
    .sort();

export const payloadOf = (lab: Lab, name: string) =>
  payloadFiles(lab.settings.release, lab.settings.platform).find(({ target }) => target.endsWith(`\\${name}`))!;

export const annotate = (lab: Lab, node: string, annotations: object) =>
  lab.api.patch(paths.nodes(node), { metadata: { annotations } });

export function addPod(lab: Lab, name: string, nodeName: string | undefined, { metadata = {}, spec = {} } = {}) {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: '1', controller: true }];
  return lab.api.create(paths.pods('default'), {
    metadata: { name, ownerReferences, ...metadata },
    spec: { nodeName, containers: [{ name: 'main', image: 'web' }], ...spec },
  });
}

/** By a watch on the API server. */
export function mostUnavailable(lab: Lab): () => number {
  const { nodes } = lab.cluster.seen;
  const unavailable = () => nodes.all().filter((node) => node.spec.unschedulable || !hasCondition(node, 'Ready'));
  let most = 0;
  nodes.listen(() => (most = Math.max(most, unavailable().length)));
  return () => most;
}

/** Nothing is lost, and no Lease, label, pause or pod of the plugin's is left. */
export async function expectNothingLeft(lab: Lab) {
  const { namespace } = lab.settings;
  await lab.controllers.settle();
  const marked = (objects) =>
    objects.filter(
      ({ metadata }) =>
        IGNORE in (metadata.labels ?? {}) || /paus/.test(Object.keys(metadata.annotations ?? {}).join()),
    );
  const deployment = await lab.api.read(paths.deployments(namespace, OPERATOR));
  expect({
    losses: lab.losses,
    leases: await lab.api.list(paths.leases(namespace)),
    marked: marked([
      deployment,
      ...(await lab.api.list(paths.machines())),
      ...(await lab.api.list(paths.healthChecks())),
    ]),
    replicas: deployment.spec.replicas,
    pods: (await lab.api.list(paths.pods(namespace))).length,
  }).toEqual({ losses: [], leases: [], marked: [], replicas: 1, pods: 1 });
}

/** The host is a Ready, schedulable node with the operator's files, and the operator then finds nothing to do. */
export async function expectAdopted(lab: Lab, name = 'win-a') {
  const { release, platform, privateKey } = lab.settings;
  const host = lab.host(name);
  await expectNothingLeft(lab);
  const node = (await lab.node(name))!;
  const { annotations = {} } = node.metadata;
  expect([hasCondition(node, 'Ready'), node.spec.unschedulable, annotations[VERSION]]).toEqual([
    true,
    undefined,
    release.version,
  ]);
  expect(node.spec.taints?.map(({ key }) => key)).toEqual(['os']);
  expect(annotations[KEY_HASH]).toBe(release.features.keyHash ? keyHash(privateKey) : undefined);
  if (release.features.machineUsername)
    expect(await decryptUsername(annotations[USERNAME], privateKey)).toBe(host.user);
  const wrong = payloadFiles(release, platform).filter(
    ({ target, content }) => !existsSync(host.path(target)) || !readFileSync(host.path(target)).equals(content),
  );
  expect(wrong.map(({ target }) => target)).toEqual([]);
  expect(host.services.list().filter(({ state }) => state !== 'Running')).toEqual([]);
  expect(await lab.operator.visitAll()).toEqual([]);
}

const OWN_TO_A_HOST = /\/(username|ssh-host-key|machine|.*-mac)$/;

/** Compares with a node that the stand-in operator configured. */
export async function expectLikeTwin(lab: Lab, name: string, twinName: string) {
  const describe = async (name: string) => {
    const host = lab.host(name);
    const { metadata } = (await lab.node(name))!;
    const anonymous = (text: string) =>
      text
        .replaceAll(metadata.name, 'NODE')
        .replace(/\d+\.\d+\.\d+\.\d+/g, 'IP')
        .split(' ')
        .sort()
        .join(' ');
    const values = (map = {}) =>
      Object.entries<string>(map).map(([key, value]) => [key, OWN_TO_A_HOST.test(key) || anonymous(value)]);
    return {
      files: Object.keys(host.snapshot()).filter((path) => !path.startsWith('C:\\Windows')),
      services: host.services
        .list()
        .map(({ name, command, dependencies, startType, description, state }) => [
          name,
          anonymous(command),
          dependencies,
          startType,
          description,
          state,
        ])
        .sort(),
      labels: values(metadata.labels),
      annotations: values(metadata.annotations),
      defenderExclusions: [...new Set(host.traits.defenderExclusions)],
      environment: host.environment,
    };
  };
  expect(await describe(name)).toEqual(await describe(twinName));
}
