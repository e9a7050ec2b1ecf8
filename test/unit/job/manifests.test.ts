import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { converge } from '../../../src/lib/actions/converge.ts';
import { changesOf, rightsFor } from '../../../src/lib/actions/engine/action.ts';
import { diffHost } from '../../../src/lib/actions/planning/diff.ts';
import { formatDocument } from '../../../src/lib/cli/output/documents.ts';
import { jobManifests } from '../../../src/lib/cluster/job/manifests.ts';
import { jobRights } from '../../../src/lib/cluster/job/rights.ts';
import { rights } from '../../../src/lib/cluster/resources/rights.ts';
import { PluginError } from '../../../src/lib/errors.ts';
import { clusterWith, goals, someHostFaults, stateOf } from '../actions/states.ts';
import { usageRefusal } from '../refusal.ts';

const commands = ['configure', 'reconfigure', 'reboot', 'maintain'] as const;
const releases = ['4.0.0', '6.0.1', '9.0.1', '10.17.1', '11.0.0'];
const { operator } = clusterWith();
const request = {
  ...{ command: 'reboot' as const, operator, hasMachineApi: true, disableEviction: false },
  ...{ image: 'plugin:1', args: ['--all'], files: {}, apiVersion: 'v1.30.4' },
};
const manifestsOf = (more = {}) => JSON.parse(JSON.stringify(jobManifests({ ...request, ...more }).manifests));
const jobOf = (more = {}) => manifestsOf(more).at(-1);

/** By RBAC's rules. */
function allows(manifests, { verb, group = '', resource, subresource, name, namespace }): boolean {
  return manifests
    .filter(({ kind, metadata }) => kind === 'ClusterRole' || (kind === 'Role' && metadata.namespace === namespace))
    .flatMap(({ rules }) => rules)
    .some(
      (rule) =>
        rule.verbs.includes(verb) &&
        rule.apiGroups.includes(group) &&
        rule.resources.includes(subresource ? `${resource}/${subresource}` : resource) &&
        (rule.resourceNames?.includes(name) ?? true),
    );
}

test.each(['configure', 'reconfigure', 'reboot'])('%s may do all that its changes declare, in any state', (command) => {
  const seen = new Set<string>();
  const holds = fc.constantFrom(undefined, { level: 'label' }, { level: 'stop', relay: true, deletions: [] });
  const property = fc.property(someHostFaults, fc.constantFrom(...releases), holds, (faults, release, hold) => {
    const state = stateOf(command, [...faults, 'health check'], release);
    if (!state.node && command !== 'configure') return;
    state.goal = { ...state.goal, drain: {} };
    state.desired.lacksToken = state.operator.contract.makesWicdToken;
    let diff;
    try {
      diff = diffHost(state);
    } catch (error) {
      if (error instanceof PluginError) return;
      throw error;
    }
    const pods = { evict: [{ namespace: 'shop', name: 'web' }], refusals: [], warnings: [], blockers: [] };
    const planned = { ...state, diff, hold, pods, upgradeHold: 'wmco' };
    const changes = changesOf(converge(command, '', goals[command]).steps, planned);
    const manifests = manifestsOf({ command, operator: state.operator });
    for (const { id } of changes) seen.add(id);
    const needed = [...rights.leases(operator.namespace), ...rightsFor(changes)];
    expect(needed.filter((right) => !allows(manifests, right))).toEqual([]);
  });
  fc.assert(property, { seed: 17, numRuns: 200 });
  expect([...seen]).toEqual(expect.arrayContaining(['drain', 'stop-operator', 'pause-health-check']));
});

test.each(commands)('%s gets no right beyond those of the role oc-windows-change, but to mend a token', (command) => {
  const roles = parseAllDocuments(readFileSync(new URL('../../../docs/roles.yaml', import.meta.url), 'utf8')).map(
    (each) => each.toJS(),
  );
  const namespace = 'openshift-windows-machine-config-operator';
  for (const release of releases) {
    const granted = jobRights({ ...request, command, operator: { ...clusterWith([], release).operator, namespace } });
    const beyond = granted.filter((right) => !allows(roles, right));
    expect(beyond.filter(({ verb, name }) => `${verb} ${name}` !== 'delete windows-instance-config-daemon')).toEqual(
      [],
    );
  }
});

test.each([
  [
    'reboot',
    { verb: 'approve', group: 'certificates.k8s.io', resource: 'signers', name: 'kubernetes.io/kubelet-serving' },
  ],
  ['maintain', { verb: 'create', resource: 'secrets', namespace: operator.namespace }],
  ['reboot', { verb: 'get', resource: 'secrets', name: 'pull-secret', namespace: 'openshift-config' }],
  ['reconfigure', { verb: 'create', resource: 'configmaps', namespace: operator.namespace }],
  ['configure', { verb: 'delete', resource: 'nodes' }],
  ['configure', { verb: 'delete', resource: 'pods', namespace: 'shop' }],
  ['configure', { verb: 'get', resource: 'secrets', name: 'pull-secret', namespace: 'shop' }],
  ['configure', { verb: 'create', resource: 'pods', subresource: 'exec', namespace: 'shop' }],
  ['configure', { verb: 'patch', group: 'batch', resource: 'jobs', name: 'other', namespace: operator.namespace }],
])('%s may not %j', (command, right) => {
  expect(allows(manifestsOf({ command }), right)).toBe(false);
});

test('without the Machine API, nothing is put in its namespace, and the pod can still learn that', () => {
  const manifests = manifestsOf({ hasMachineApi: false });
  expect(manifests.map(({ metadata }) => metadata.namespace)).not.toContain('openshift-machine-api');
  expect(allows(manifests, { verb: 'list', group: 'machine.openshift.io', resource: 'machines' })).toBe(true);
});

test('the pod runs on Linux as whichever user OpenShift chooses, and has time to undo', () => {
  const { spec } = jobOf().spec.template;
  expect(spec).toMatchObject({ nodeSelector: { 'kubernetes.io/os': 'linux' }, terminationGracePeriodSeconds: 1800 });
  expect(JSON.stringify(spec)).not.toMatch(/runAsUser|runAsGroup|fsGroup|hostPath|hostNetwork/);
});

test('a failure ends the Job, and a kill or an undone SIGTERM does not', () => {
  const { podFailurePolicy, backoffLimit, template } = jobOf().spec;
  const [first] = podFailurePolicy.rules;
  expect(first).toEqual({ action: 'FailJob', onExitCodes: { operator: 'In', values: [1, 2, 3] } });
  expect([backoffLimit, template.spec.restartPolicy]).toEqual([6, 'Never']);
});

test.each([
  ['v1.23.5+3afdacb', false, false],
  ['v1.24.0', true, false],
  ['v1.25.4', true, false],
  ['v1.26.3', true, true],
  [undefined, true, true],
])('for Kubernetes %s, seccomp is %s and the failure policy %s', (apiVersion, seccomp, policy) => {
  const { podFailurePolicy, template } = jobOf({ apiVersion }).spec;
  expect([template.spec.securityContext.seccompProfile, podFailurePolicy].map(Boolean)).toEqual([seccomp, policy]);
});

test("an argument is the same after the kubelet's expansion", () => {
  const expand = (word: string) => word.replace(/\$\$|\$\(HOME\)/g, (found) => (found === '$$' ? '$' : '/home'));
  const texts = fc.string({ unit: fc.constantFrom('$', '$(HOME)', '(', ')', 'a', '$&') });
  const property = fc.property(texts, (text) => {
    expect(expand(jobOf({ args: [text] }).spec.template.spec.containers[0].args.at(-1))).toBe(text);
  });
  fc.assert(property, { seed: 17 });
});

test('the same request gives the same name, and any other another', () => {
  const changes = [{}, {}, { args: [] }, { image: 'plugin:2' }, { files: { a: '' } }, { command: 'maintain' }];
  expect(new Set(changes.map((change) => jobOf(change).metadata.name)).size).toBe(changes.length - 1);
});

test('files that no ConfigMap would hold are refused', async () => {
  expect(await usageRefusal(() => jobOf({ files: { 'a.ps1': 'ü'.repeat(600_000) } }))).toContain('over 1 MiB');
});

test.each(['\texit\n', '\n\texit\n', `${'a'.repeat(50)}\r\n \r\n`])(
  'the script %j is printed as kubectl can read it',
  (text) => {
    expect(formatDocument({ script: text }, 'yaml')).toBe(`script: ${JSON.stringify(text)}`);
  },
);
