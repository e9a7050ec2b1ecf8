import { toUpgradeReport } from '../../../src/lib/checks/upgrade/report.ts';
import { contractFor, parseRelease } from '../../../src/lib/fleet/operator/contract.ts';
import { openShiftFor } from '../../../src/lib/fleet/operator/series.ts';
import { parseDestination, planUpgrade } from '../../../src/lib/fleet/operator/upgrade.ts';
import { parseBudget } from '../../../src/lib/fleet/parse/pod.ts';
import { ago, healthyCluster, meta, snapshotOf } from './healthy-cluster.ts';
import { all, at, pod, running } from './workloads.ts';

/** Asks about an upgrade of the healthy cluster, or of one that has another operator. */
export const upgrade =
  (to?: string, from = '10.17.1') =>
  (c) => {
    const release = parseRelease(from);
    Object.assign(c.operator, { release, contract: contractFor(release) });
    c.openShiftVersion = `${openShiftFor(release)}.3`;
    c.upgrade = planUpgrade(to && parseDestination(to), { openShift: c.openShiftVersion, operator: release });
    Object.assign(c, { operatorCondition: null, clusterUpgradeBar: null });
    for (const node of c.nodes) {
      node.allocatable = { cpu: '4', memory: '8Gi', pods: '250' };
      node.kubeletVersion = `v1.${(c.upgrade.target?.kubernetes ?? 30) - c.upgrade.steps.length}.4`;
    }
    for (const report of Object.values(c.reports)) report.loggedInWith = 'hash';
  };

export const ownedBy = (kind: string) => ({ ownerReferences: [{ kind, name: 'web', controller: true }] });
export const ready = { ...running(), conditions: [{ type: 'Ready', status: 'True' }] };
export const unready = (minutes: number, status = running()) => ({
  ...status,
  conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: at(minutes) }],
});

/** A pod of the Deployment web, on win-a. */
export const replica = (name: string, { status = ready, metadata = {}, requests = {}, ...spec } = {}) =>
  pod(name, status, {
    metadata: { labels: { app: 'web' }, ...ownedBy('ReplicaSet'), ...metadata },
    containers: [{ name: 'app', resources: { requests } }],
    ...spec,
  });

/** A budget of web, whose controller has counted `healthy` of `expected` pods and wants `desired`. */
export const budget =
  (spec: object, [healthy, expected, desired]: number[], { name = 'web', metadata = {}, status = {} } = {}) =>
  (c) =>
    c.budgets.push(
      parseBudget({
        metadata: { name, namespace: 'shop', generation: 1, ...metadata },
        spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
        status: {
          ...{ currentHealthy: healthy, expectedPods: expected, desiredHealthy: desired, observedGeneration: 1 },
          disruptionsAllowed: expected > 0 ? Math.max(healthy - desired, 0) : 0,
          ...status,
        },
      }),
    );

export const condition =
  (value: boolean, minutes: number, ...overrides: object[]) =>
  (c) =>
    (c.operatorCondition = { ...meta('wmco.v10'), upgradeable: { value, since: ago(minutes) }, overrides });

export function upgradeReport(...changes) {
  const cluster = healthyCluster();
  all(upgrade(), ...changes)(cluster);
  const snapshot = snapshotOf(cluster);
  return toUpgradeReport(snapshot, snapshot.fleet.hosts);
}
