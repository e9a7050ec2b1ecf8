import { ago, meta, W } from '../healthy-cluster.ts';
import { budget, condition, ownedBy, replica, unready, upgrade } from '../upgrades.ts';
import { all, at } from '../workloads.ts';

const next = (...changes) => all(upgrade(), ...changes);
const web = replica('web-1');

export const cases = {
  'upgrade/skips-release': [upgrade('4.19'), upgrade('4.18')],
  'upgrade/operator-not-upgradeable': [false, true].map((value) => next(condition(value, 90))),
  'upgrade/cluster-not-upgradeable': ['4.18', '4.17'].map((to) =>
    all(upgrade(to), (c) => (c.clusterUpgradeBar = 'AdminAckRequired')),
  ),
  'upgrade/change-under-way': [false, true].map((abandoned) =>
    next((c) => {
      const record = { host: 'win-a', command: 'reboot', undo: [] };
      c.leases.push({ ...meta('oc-windows-win-a'), holder: 'kim', acquiredAt: ago(2), abandoned, record });
    }),
  ),
  'upgrade/mixed-versions': ['10.17.0-a', '10.17.1-4f3a9c2'].map((version) =>
    next((c) => (c.node.annotations[`${W}version`] = version)),
  ),
  'upgrade/key-refused': ['agent', 'the hash of -i'].map((key) => next((c) => (c.report.loggedInWith = key))),
  'upgrade/build-dropped': ['4.11', '4.10'].map((to) => all(upgrade(to, '5.1.1'), (c) => (c.facts.build = 19042))),
  'upgrade/kubelet-skew': [upgrade('4.21'), upgrade('4.20')],
  'upgrade/machine-replaced': [upgrade('4.10', '4.0.2'), upgrade('4.12', '6.0.0')],
  'upgrade/host-left-out': ['true', 'false'].map((value) => next((c) => (c.machine.labels[`${W}ignore`] = value))),
  'upgrade/volumes-not-migrated': ['VSphere', 'AWS'].map((platform) =>
    all(upgrade('4.14', '8.1.3'), (c) => {
      c.infrastructure.platform = platform;
      c.node.hasAttachedVolumes = true;
    }),
  ),
  'upgrade/budget-blocks': [
    next(web, budget({ maxUnavailable: 0 }, [2, 2, 2])),
    next(web, budget({ maxUnavailable: 1 }, [1, 2, 1])),
  ],
  'upgrade/budget-exhausted': [1, 2].map((healthy) =>
    next(web, replica('web-2', { nodeName: 'own', status: unready(1) }), budget({ minAvailable: 1 }, [healthy, 2, 1])),
  ),
  'upgrade/budgets-overlap': ['shop', 'bank'].map((namespace) =>
    next(
      web,
      ...[{}, { name: 'all', metadata: { namespace } }].map((its) => budget({ minAvailable: 1 }, [3, 3, 1], its)),
    ),
  ),
  'upgrade/drain-refused': [upgrade('4.11', '6.0.1'), upgrade()].map((asked) =>
    all(asked, replica('agent', { metadata: ownedBy('DaemonSet') })),
  ),
  'upgrade/pod-finalizer': [['example.com/backup'], []].map((finalizers) =>
    next(replica('web-1', { metadata: { finalizers, deletionTimestamp: at(20) } })),
  ),
  'upgrade/pods-lost': [next(replica('lone', { metadata: { ownerReferences: [] } })), next(web)],
  'upgrade/no-room': ['4Gi', '3Gi'].map((memory) =>
    next(
      replica('web-1', { requests: { memory: '5Gi' } }),
      replica('web-2', { nodeName: 'own', requests: { memory } }),
    ),
  ),
};
