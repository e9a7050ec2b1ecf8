import * as v from 'valibot';
import { labels } from '../model/names.ts';
import type { Metadata } from '../model/objects.ts';
import type { Selector } from '../rules/label-selector.ts';
import { parseMetadata } from './metadata.ts';
import { parsePodDemand, type PodDemand } from './pod-demand.ts';
import { parsePodSpec, type PodSpec } from './pod-spec.ts';
import { labelSelector, listOf, parseAs, section, text, textMap, time } from './schema.ts';

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

export interface Termination {
  reason?: string;
  message?: string;
  exitCode?: number | null;
  startedAt?: number;
  finishedAt?: number;
}

export interface ContainerStatus {
  name?: string;
  restartCount: number;
  waiting?: { reason?: string; message?: string } | null;
  running?: { startedAt?: number } | null;
  terminated?: Termination | null;
  /** How its previous run ended. */
  lastTerminated?: Termination | null;
}

export interface Pod extends Metadata {
  namespace: string;
  nodeName?: string;
  phase?: string;
  /** Why the kubelet refused or evicted it. */
  reason?: string;
  message?: string;
  controller?: { apiVersion?: string; kind?: string; name?: string };
  finalizers: readonly string[];
  /** The kubelet sets it to 0 once it has stopped the pod. */
  deletionGracePeriodSeconds?: number;
  hasEmptyDir: boolean;
  hostNetwork: boolean;
  /** From `spec.os`, which the scheduler ignores. */
  os?: string;
  wantsWindows: boolean;
  /** Its node selector and required node affinity. A node must match one of these. */
  nodeSelectors: readonly Selector[];
  tolerations: readonly Toleration[];
  runtimeClassName?: string;
  /** When it was given its node, or else when it was made. */
  scheduledAt: number;
  /** Why the scheduler has given it no node. */
  unscheduled?: { reason?: string; message?: string };
  /** False where the kubelet is too old to say. */
  hasSandbox: boolean;
  ready: boolean;
  unreadySince?: number;
  /** The init containers come first. */
  containers: readonly ContainerStatus[];
  spec: PodSpec;
  demand: PodDemand;
}

export interface Budget extends Metadata {
  namespace: string;
  /** Absent when it covers no pod. */
  selector?: Selector;
  disruptionsAllowed: number;
  /** A count or a percentage. A budget has one of the two. */
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  /** Its `unhealthyPodEvictionPolicy` is AlwaysAllow. */
  releasesUnready: boolean;
  expectedPods: number;
  currentHealthy: number;
  desiredHealthy: number;
  /** Its status is of an earlier spec, and the API server allows no disruption until that changes. */
  isStale: boolean;
  /** When it last stopped allowing disruptions. */
  exhaustedSince?: number;
  /** Why its controller cannot count its pods. */
  failure?: string;
  /** As `Kind name`, the object whose controller would undo a change to it. */
  owner?: string;
}

export const buildLabel = 'node.kubernetes.io/windows-build';
export const tolerations = listOf(v.object({ key: text, operator: text, value: text, effect: text }));

const why = { reason: text, message: text };
const state = section({
  waiting: v.nullish(v.object(why)),
  running: v.nullish(v.object({ startedAt: time })),
  terminated: v.nullish(v.object({ ...why, exitCode: v.nullish(v.number()), startedAt: time, finishedAt: time })),
});
const statuses = listOf(v.object({ name: text, restartCount: v.nullish(v.number(), 0), state, lastState: state }));
const requirements = listOf(
  v.object({
    key: v.string(),
    operator: v.picklist(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
    values: listOf(v.string()),
  }),
);
const ownerReferences = listOf(
  v.object({ apiVersion: text, kind: text, name: text, controller: v.nullish(v.boolean()) }),
);
const conditions = listOf(v.object({ ...why, type: text, status: text, lastTransitionTime: time }));
const podSchema = v.object({
  metadata: section({
    namespace: v.nullish(v.string(), ''),
    ownerReferences,
    finalizers: listOf(v.string()),
    deletionGracePeriodSeconds: v.nullish(v.number()),
  }),
  spec: section({
    nodeName: text,
    nodeSelector: textMap,
    affinity: section({
      nodeAffinity: section({
        requiredDuringSchedulingIgnoredDuringExecution: section({
          nodeSelectorTerms: listOf(v.object({ matchExpressions: requirements })),
        }),
      }),
    }),
    os: section({ name: text }),
    hostNetwork: v.nullish(v.boolean(), false),
    runtimeClassName: text,
    volumes: listOf(v.object({ emptyDir: v.optional(v.unknown()) })),
    tolerations,
  }),
  status: section({
    ...why,
    phase: text,
    conditions,
    containerStatuses: statuses,
    initContainerStatuses: statuses,
  }),
});

export function selectorOf(nodeSelector: Readonly<Record<string, string>>): Selector {
  return Object.entries(nodeSelector).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

/** A value in the wrong letter case matches no node, but still shows what was meant. */
export function selectsWindows(selector: Selector): boolean {
  return selector.some(({ key, operator, values }) =>
    key === buildLabel
      ? operator === 'In' || operator === 'Exists'
      : [labels.os, `beta.${labels.os}`, labels.osId].includes(key) &&
        operator === 'In' &&
        values.every((value) => value.toLowerCase() === 'windows'),
  );
}

const placementSchema = v.object({ spec: section({ nodeName: text }) });

/** For sifting a cluster's pods, at a small part of the cost of `parsePod`. */
export function nodeNameOf(raw: unknown): string | undefined {
  return parseAs('Pod', placementSchema, raw).spec.nodeName;
}

export function parsePod(raw: unknown): Pod {
  const { metadata, spec, status } = parseAs('Pod', podSchema, raw);
  const common = parseMetadata(raw);
  const terms = spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
  const nodeSelectors = (terms.length > 0 ? terms : [{ matchExpressions: [] }]).map(({ matchExpressions }) => [
    ...selectorOf(spec.nodeSelector),
    ...matchExpressions,
  ]);
  const condition = (type: string, is: string): (typeof status.conditions)[number] | undefined =>
    status.conditions.find((each) => each.type === type && each.status === is);
  return {
    ...common,
    namespace: metadata.namespace,
    nodeName: spec.nodeName,
    phase: status.phase,
    reason: status.reason,
    message: status.message,
    controller: metadata.ownerReferences.find(({ controller }) => controller),
    finalizers: metadata.finalizers,
    deletionGracePeriodSeconds: metadata.deletionGracePeriodSeconds ?? undefined,
    hasEmptyDir: spec.volumes.some(({ emptyDir }) => emptyDir !== undefined),
    hostNetwork: spec.hostNetwork,
    spec: parsePodSpec(raw),
    demand: parsePodDemand(raw),
    os: spec.os.name,
    wantsWindows: spec.os.name === 'windows' || nodeSelectors.every(selectsWindows),
    nodeSelectors,
    tolerations: spec.tolerations,
    runtimeClassName: spec.runtimeClassName,
    scheduledAt: condition('PodScheduled', 'True')?.lastTransitionTime ?? common.createdAt,
    unscheduled: condition('PodScheduled', 'False'),
    hasSandbox: condition('PodReadyToStartContainers', 'True') !== undefined,
    ready: condition('Ready', 'True') !== undefined,
    unreadySince: condition('Ready', 'False')?.lastTransitionTime,
    containers: [...status.initContainerStatuses, ...status.containerStatuses].map(({ state, lastState, ...rest }) => ({
      ...rest,
      ...state,
      lastTerminated: lastState.terminated,
    })),
  };
}

const tally = v.nullish(v.number(), 0);
const share = v.nullish(v.union([v.number(), v.string()]));
const budgetSchema = v.object({
  metadata: section({ namespace: v.nullish(v.string(), ''), generation: tally, ownerReferences }),
  spec: section({
    selector: v.nullish(labelSelector),
    minAvailable: share,
    maxUnavailable: share,
    unhealthyPodEvictionPolicy: text,
  }),
  status: section({
    disruptionsAllowed: tally,
    expectedPods: tally,
    currentHealthy: tally,
    desiredHealthy: tally,
    observedGeneration: tally,
    conditions,
  }),
});

export function parseBudget(raw: unknown): Budget {
  const { metadata, spec, status } = parseAs('PodDisruptionBudget', budgetSchema, raw);
  const { conditions, observedGeneration, ...counts } = status;
  const exhausted = conditions.find(({ type, status }) => type === 'DisruptionAllowed' && status === 'False');
  const owner = metadata.ownerReferences.find(({ controller }) => controller);
  return {
    ...parseMetadata(raw),
    ...counts,
    namespace: metadata.namespace,
    selector: spec.selector ?? undefined,
    minAvailable: spec.minAvailable ?? undefined,
    maxUnavailable: spec.maxUnavailable ?? undefined,
    releasesUnready: spec.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    isStale: observedGeneration < metadata.generation,
    exhaustedSince: exhausted?.lastTransitionTime,
    failure: exhausted?.reason === 'SyncFailed' ? (exhausted.message ?? exhausted.reason) : undefined,
    owner: owner && `${owner.kind} ${owner.name}`,
  };
}
