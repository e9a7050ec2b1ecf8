import { operatorName } from '../../fleet/model/names.ts';
import type { Operator } from '../../fleet/model/objects.ts';
import { parseRelease } from '../../fleet/operator/contract.ts';
import { openShiftFor } from '../../fleet/operator/series.ts';
import { clientCommand } from '../../invocation.ts';
import { excerpt } from '../../text.ts';
import { ago, check, minutes, type Observation } from '../check.ts';
import { reasonOf } from '../messages/reason.ts';

/** Faults with ids of their own that make the operator exit as it starts. */
export const startUpFaults = [
  'cluster/network-type',
  'cluster/hybrid-overlay-missing',
  'network/overlay-renamed',
  'payload/incomplete',
] as const;

const mebibytes: Record<string, number> = {
  Ki: 2 ** -10,
  Mi: 1,
  Gi: 2 ** 10,
  k: 1e3 / 2 ** 20,
  M: 1e6 / 2 ** 20,
  G: 1e9 / 2 ** 20,
};

/** Twice as much, in whole GiB. */
function doubled(quantity = '0'): string {
  const size = parseFloat(quantity) * (mebibytes[/[a-z]*$/i.exec(quantity)?.[0] ?? ''] ?? 2 ** -20);
  return `${Math.max(1, Math.ceil((2 * size) / 1024) || 1)}Gi`;
}

function moreMemory({ namespace, deployment, pod }: Operator): Pick<Observation, 'fix' | 'evidence'> {
  const { limit, request } = pod?.memory ?? {};
  // A limit with no request would reserve all of it on a control plane node.
  const [limits, requests] = limit ? [doubled(limit), request ?? limit] : [undefined, doubled(request)];
  const evidence = limit
    ? doubled(limit) === '1Gi'
      ? ['Releases from 10.16.0 on come with a limit of 1Gi']
      : []
    : ['It has no memory limit, so its node ran short. A larger request makes the node keep memory for it'];
  // OperatorHub names a Subscription after its package, as OLM does a ClusterServiceVersion.
  const subscription = (deployment.conditionName ?? pod?.conditionName ?? deployment.labels['olm.owner'])?.split(
    '.v',
  )[0];
  if (!subscription) {
    const sizes = [...(limits ? [`--limits=memory=${limits}`] : []), `--requests=memory=${requests}`];
    return {
      evidence,
      fix: clientCommand('set', 'resources', `deployment/${operatorName}`, '-n', namespace, ...sizes),
    };
  }
  const resources = { limits: limits && { memory: limits }, requests: { memory: requests } };
  const patch = JSON.stringify({ spec: { config: { resources } } });
  return {
    evidence: [
      ...evidence,
      `Raise its memory ${limit ? 'limit' : 'request'} in the Subscription: OLM undoes a change to the Deployment`,
    ],
    fix: clientCommand(
      'patch',
      'subscription.operators.coreos.com',
      subscription,
      '-n',
      namespace,
      '--type=merge',
      '-p',
      patch,
    ),
  };
}

const stalls: readonly [RegExp, why: string, fix: string][] = [
  [
    /ImagePull|ErrImage|InvalidImageName/,
    'its image cannot be pulled',
    "Make the image {image} reachable from the control plane's nodes: check the cluster's pull secret, mirror sets and proxy.",
  ],
  [
    /^Unschedulable.*Insufficient/,
    'no node has room for it',
    "Free CPU or memory on a control plane node, or lower the requests in the Subscription's spec.config.resources.",
  ],
  [
    /^Unschedulable.*free ports/,
    'another pod holds its port on each node that it can use',
    'Delete the older pod of the operator, or whichever pod holds that host port.',
  ],
  [
    /^Unschedulable/,
    'no node can take it',
    "It runs on the control plane's nodes: uncordon one, and remove any node selector of its namespace or Subscription that rules them out.",
  ],
  [
    /^CreateContainer\w*Error/,
    'its container cannot be made',
    "Correct what the message names, in the Subscription's spec.config if it is set there.",
  ],
];

/** A release runs on its own OpenShift and on the next, so that the cluster can be upgraded first. */
function versionBar({ release, contract }: Operator, openShiftVersion: string): Observation | undefined {
  const cluster = parseRelease(openShiftVersion);
  const own = release && parseRelease(`${openShiftFor(release)}.0`);
  if (!release || !cluster || !own || contract.newerThanKnown || cluster[0] !== own[0]) return undefined;
  const running = `Operator ${release.join('.')} does not start on OpenShift ${openShiftVersion}`;
  if (release[0] === 7 && release[1] > 0 && cluster[1] === 12 && cluster[2] < 3)
    return { summary: `${running}: it needs 4.12.3 or later`, fix: 'Upgrade the cluster to 4.12.3 or later.' };
  if ([0, 1].includes(cluster[1] - own[1])) return undefined;
  return {
    summary: `${running}: it is for ${openShiftFor(release)}`,
    fix: "Install the operator's release for this version of OpenShift.",
  };
}

/** The API server's words for not making a pod, what they mean, and the fix. */
const refusals = [
  [
    /serviceaccount "[^"]*" not found/,
    'its ServiceAccount is missing',
    'Install the operator again, which makes its ServiceAccount.',
  ],
  [
    /exceeded quota|failed quota/,
    "its namespace's quota has no room for it",
    "Raise or delete that namespace's ResourceQuota.",
  ],
  [
    /security context constraint|violates PodSecurity/,
    "it is not allowed the host's network",
    "Let the operator's ServiceAccount use the hostnetwork constraint, and label its namespace pod-security.kubernetes.io/enforce=privileged.",
  ],
] as const;

function refusalOfPod(message: string): Observation {
  const [, why = reasonOf(message), fix = 'Allow what the message names.'] =
    refusals.find(([pattern]) => pattern.test(message)) ?? [];
  return { summary: `The operator's pod cannot be made: ${why}`, evidence: [excerpt(message, 700)], fix };
}

export const crashChecks = {
  'operator/out-of-memory': check({
    severity: 'error',
    description: "The operator's container was killed for lack of memory",
    needs: ['operator'],
    explains: ['operator/not-ready', 'node/upgrade-stuck', 'node/version-outdated'],
    inCluster: ({ operator, now }) => {
      const { name, ready, restarts = 0, lastExit, memory } = operator.pod ?? {};
      const age = now - (lastExit?.at ?? now);
      if (lastExit?.reason !== 'OOMKilled' || (ready && age > 24 * 60 * minutes)) return undefined;
      const { fix, evidence = [] } = moreMemory(operator);
      return {
        summary: `The operator runs out of memory${memory?.limit ? `, and is killed at its limit of ${memory.limit}` : ''}`,
        severity: !ready ? 'error' : age > 60 * minutes ? 'info' : restarts >= 3 ? 'error' : 'warning',
        evidence: [
          `Pod ${name} was OOMKilled${lastExit.at ? ` ${ago(lastExit.at, now)}` : ''}. Restarts so far: ${restarts}`,
          ...evidence,
        ],
        fix,
      };
    },
  }),
  'operator/crashed': check({
    severity: 'error',
    description: "The operator's log ends with a panic, or with an error that made it exit",
    causes: startUpFaults,
    explains: ['operator/not-ready'],
  }),
  'operator/cannot-start': check({
    severity: 'error',
    description:
      "The operator's pod cannot be made or scheduled, its image cannot be pulled, or it is for another OpenShift",
    needs: ['operator'],
    optional: ['openShiftVersion'],
    explains: ['operator/not-ready'],
    inCluster: ({ operator, openShiftVersion = '' }) => {
      const { pod, deployment } = operator;
      if (pod?.problem?.startsWith('CrashLoopBackOff')) return versionBar(operator, openShiftVersion);
      if (!pod && deployment.refusal) return refusalOfPod(deployment.refusal);
      const [, why, fix] = stalls.find(([pattern]) => pattern.test(pod?.problem ?? '')) ?? [];
      return (
        pod &&
        why !== undefined && {
          summary: `The operator's pod cannot start: ${why}`,
          evidence: [`Pod ${pod.name}: ${excerpt(pod.problem ?? '', 700)}`],
          fix: fix?.replace('{image}', () => pod.image),
        }
      );
    },
  }),
};
