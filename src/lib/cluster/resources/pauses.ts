import { atMost } from '../../abortable.ts';
import { PluginError } from '../../errors.ts';
import { leaseLabel } from '../../fleet/model/host-lease.ts';
import { annotations, operatorName } from '../../fleet/model/names.ts';
import type { Operator } from '../../fleet/model/objects.ts';
import { parsePause, type Pause, pauseAnnotation } from '../../fleet/model/pause.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { isUpgradeHold, parseOperatorCondition, upgradeHoldReason } from '../../fleet/parse/operator-condition.ts';
import { parseOperatorDeployment, parseOperatorPod } from '../../fleet/parse/operator.ts';
import { type Api, watchUntil } from '../client/api.ts';
import { paths } from '../client/paths.ts';
import { type Patch, updateObject } from '../client/update.ts';

/** The Lease of a run that holds a pause. */
interface Holder {
  name: string;
  namespace: string;
}

function marked(pause: Pause | null, more: Record<string, string | null> = {}): Patch {
  return { metadata: { annotations: { [pauseAnnotation]: pause && JSON.stringify(pause), ...more } } };
}

function joined(api: Api, pause: Pause | undefined, { name }: Holder, first: Partial<Pause> = {}): Pause {
  return { version: 1, since: api.now(), ...first, ...pause, holders: [...new Set([...(pause?.holders ?? []), name])] };
}

/** Takes the holder off the pause, and if it was the last, applies `resume`. Gives the pause if it ended. */
async function leave(
  api: Api,
  path: string,
  holder: Holder,
  resume: (pause: Pause, raw: unknown) => Patch | Promise<Patch>,
): Promise<Pause | undefined> {
  let ended: Pause | undefined;
  await updateObject(api, path, async (raw) => {
    const pause = parsePause(parseMetadata(raw));
    ended = undefined;
    if (!pause) return undefined;
    // A holder whose Lease someone has deleted will never leave by itself.
    const leases = (await api.list(paths.leases(holder.namespace), { labelSelector: leaseLabel })).map(
      (lease) => parseMetadata(lease).name,
    );
    const holders = pause.holders.filter((name) => name !== holder.name && leases.includes(name));
    if (holders.length > 0) return marked({ ...pause, holders });
    ended = pause;
    return resume(pause, raw);
  });
  return ended;
}

export async function stopOperator(
  api: Api,
  { version }: Operator,
  holder: Holder,
  signal: AbortSignal,
): Promise<void> {
  await updateObject(api, paths.deployments(holder.namespace, operatorName), (raw) => {
    const { deployment } = parseOperatorDeployment(raw);
    const pause = parsePause(deployment);
    if (!pause && deployment.replicas === 0) return undefined;
    const first = {
      replicas: deployment.replicas,
      operator: version === undefined ? undefined : { version, image: deployment.image },
    };
    return { ...marked(joined(api, pause, holder, first)), spec: { replicas: 0 } };
  });
  const podsGone = (signal: AbortSignal): Promise<true> =>
    watchUntil(
      api,
      paths.pods(holder.namespace),
      { labelSelector: `name=${operatorName}`, signal },
      (pods) => pods.every((pod) => parseOperatorPod(pod).ended) || undefined,
    );
  while (!(await atMost(2000, signal, podsGone))) await requireOperatorStopped(api, holder.namespace);
}

/** `requireSafe` is called only if this call would scale the operator up. */
export function resumeOperator(api: Api, holder: Holder, requireSafe: () => Promise<void>): Promise<Pause | undefined> {
  return leave(api, paths.deployments(holder.namespace, operatorName), holder, async ({ replicas = 1 }, raw) => {
    if (parseOperatorDeployment(raw).deployment.replicas > 0) return marked(null);
    await requireSafe();
    return { ...marked(null), spec: { replicas } };
  });
}

export async function operatorReady(api: Api, namespace: string): Promise<true> {
  return watchUntil(
    api,
    paths.pods(namespace),
    { labelSelector: `name=${operatorName}` },
    (pods) => pods.some((pod) => parseOperatorPod(pod).ready) || undefined,
  );
}

export async function operatorReplicas(api: Api, namespace: string): Promise<number> {
  const raw = await api.get(paths.deployments(namespace, operatorName));
  return raw === undefined ? 0 : parseOperatorDeployment(raw).deployment.replicas;
}

export async function requireOperatorStopped(api: Api, namespace: string): Promise<void> {
  if ((await operatorReplicas(api, namespace)) > 0) throw scaledUpAgain();
}

export function scaledUpAgain(): PluginError {
  return new PluginError('something scaled the operator up again, so it is not safe to go on', {
    hints: [
      'OLM does that while its ClusterServiceVersion is not Succeeded, as just after the operator has started. Wait for that.',
      'A GitOps tool may be keeping its Deployment as it was. Suspend that. Then run the command again.',
    ],
  });
}

/** A health check that a person has paused is left as it is. */
export async function pauseHealthCheck(api: Api, name: string, holder: Holder): Promise<void> {
  await updateObject(api, paths.healthChecks(name), (raw) => {
    const check = parseMetadata(raw);
    const pause = parsePause(check);
    if (!pause && annotations.healthCheckPaused in check.annotations) return undefined;
    return marked(joined(api, pause, holder), { [annotations.healthCheckPaused]: '' });
  });
}

export async function resumeHealthCheck(api: Api, name: string, holder: Holder): Promise<void> {
  await leave(api, paths.healthChecks(name), holder, () => marked(null, { [annotations.healthCheckPaused]: null }));
}

/** The operator rewrites the `conditions` of its OperatorCondition, but never the `overrides`, which OLM prefers. */
export async function holdUpgrade(api: Api, name: string, holder: Holder): Promise<void> {
  await updateObject(api, paths.operatorConditions(holder.namespace, name), (raw) => {
    const condition = parseOperatorCondition(raw);
    const { overrides } = condition;
    const pause = parsePause(condition);
    if (overrides.some(({ type }) => type === 'Upgradeable')) return pause && marked(joined(api, pause, holder));
    const override = {
      type: 'Upgradeable',
      status: 'False',
      reason: upgradeHoldReason,
      message: 'oc-windows is changing a node',
      lastTransitionTime: new Date(api.now()).toISOString().replace(/\.\d+/, ''),
    };
    return { ...marked(joined(api, pause, holder)), spec: { overrides: [...overrides, override] } };
  });
}

export async function releaseUpgrade(api: Api, name: string, holder: Holder): Promise<void> {
  await leave(api, paths.operatorConditions(holder.namespace, name), holder, (_, raw) => {
    const overrides = parseOperatorCondition(raw).overrides.filter((override) => !isUpgradeHold(override));
    return { ...marked(null), spec: { overrides: overrides.length > 0 ? overrides : null } };
  });
}
