import type { FindingId } from '../checks/catalog.ts';
import { remedyGroups } from '../checks/check.ts';
import { loginFailureIds } from '../checks/login-failures.ts';
import { type Finding, runChecks } from '../checks/run.ts';
import type { PluginError } from '../errors.ts';
import type { Reclaimable } from '../fleet/model/host-facts.ts';
import { leaseName } from '../fleet/model/host-lease.ts';
import { isManaged, isOutdated } from '../fleet/model/node-state.ts';
import type { Host } from '../fleet/model/objects.ts';
import type { Snapshot } from '../fleet/model/snapshot.ts';
import { requireRelease } from '../fleet/operator/require-release.ts';
import { isPluginCommand, pluginCommand, pluginName } from '../invocation.ts';
import { type ClusterContext, readAgain } from './context/cluster-context.ts';
import { changesNode, converge } from './converge.ts';
import type { Action } from './engine/action.ts';
import { emptyResult, type HostResult } from './engine/result.ts';
import { runAction, type RunnerOptions } from './engine/runner.ts';
import { failureKind } from './observe/host-reports.ts';
import type { Goal } from './planning/goal.ts';
import type { ClusterState } from './planning/state.ts';
import { abandonedLeases, freePayloadIfHeld, hostOfLease } from './recovery.ts';
import { repairCluster } from './repair-cluster.ts';
import { goalFor, type RemedyChoice, repairGoal, wants } from './repair-goal.ts';

export interface RepairRequest extends RemedyChoice {
  hosts: readonly Host[];
  /** The user chose the hosts. */
  named: boolean;
}

export interface Repaired {
  hosts: HostResult[];
  cluster?: HostResult;
  /** Absent if the cluster could not be checked again. */
  left?: Finding[];
}

export async function repair(first: ClusterContext, request: RepairRequest, options: RunnerOptions): Promise<Repaired> {
  const { ids } = request;
  const goal = repairGoal(request);
  const context = (goal.files ?? goal.version) ? await freePayloadIfHeld(first, options) : first;
  if (changesNode(goal) || wants(ids, 'endpoints'))
    requireRelease(context.operator, `These need no release: ${pluginCommand('repair', '--only', 'operator,csrs')}`);
  const scope = { hosts: new Set(request.hosts.map(({ name }) => name)) };
  const { findings } = runChecks(context.snapshot, scope);
  const ailing = new Set(findings.filter(({ id }) => ids.has(id)).map(({ host }) => host));
  const needsRemedy = (host: Host): boolean => {
    // A host that was named for one of these must not be told that it needs nothing.
    if (!host.node) return request.named && request.narrowed && mendsWindows(goal);
    if (host.machine?.deletedAt) return false;
    const current = !isOutdated(host.node, context.operator.version) && isManaged(host);
    return ailing.has(host.name) || (looksAtHost(goal) && (current || request.named));
  };
  const paused = ids.has('operator/left-paused')
    ? abandonedLeases(context.snapshot).map((lease) => hostOfLease(context.snapshot, lease))
    : [];
  const hosts = [
    ...request.hosts.filter(needsRemedy),
    ...paused.filter((host) => !request.named || scope.hosts.has(host.name)),
  ];
  const distinct = [...new Map(hosts.map((host) => [leaseName(host), host])).values()];
  const unchecked = new Map<string, Finding>();
  const action = repairAction(goal, needsRemedy, unchecked);
  const results = await runAction(context, action, distinct, { ...options, despiteFailedPlans: true });
  const changed = results.some(({ outcome }) => outcome === 'changed');
  let cluster: HostResult | undefined;
  let after: Snapshot | undefined;
  try {
    const latest = changed && wants(ids, 'endpoints') ? await readAgain(context, context.signal) : context.snapshot;
    cluster = await repairCluster(context, latest, ids);
    after = context.options.dryRun ? undefined : await readAgain(context, context.signal);
  } catch (error) {
    // A host's own error says what is left undone on it, which matters more.
    if (results.some(({ error }) => error)) return { hosts: results, cluster };
    throw error;
  }
  const remaining = (ids: ReadonlySet<FindingId>): Finding[] =>
    after ? runChecks(after, { ...scope, ids }).findings : [];
  if (wants(ids, 'annotations') || wants(ids, 'endpoints'))
    for (const { id, host, summary, fix } of remaining(new Set(['machine/no-internal-ip'])))
      context.terminal.warn(
        `${summary} [${id}]. Next: ${request.narrowed ? fix : pluginCommand('diagnose', host ?? '')}`,
      );
  const untouched = request.hosts.filter(({ name }) => !results.some((result) => result.name === name));
  const unchanged = untouched.map(({ name }) => emptyResult(name, 'unchanged'));
  return {
    hosts: [...results, ...(request.named || (results.length === 0 && !cluster) ? unchanged : [])],
    cluster,
    left: [
      ...remaining(ids)
        .filter(({ severity, id }) => severity !== 'info' || id === 'node/csr-pending')
        .map((finding) => asLeft(finding, results, ids)),
      ...unchecked.values(),
    ],
  };
}

function mendsWindows({ settings, network, disk, certificate, ssh }: Goal): boolean {
  return [settings?.length, network, disk, certificate, ssh].some(Boolean);
}

function looksAtHost(goal: Goal): boolean {
  return goal.files !== undefined || goal.services === true || mendsWindows(goal);
}

/** This command has just failed to mend it, so its fix is the one that the host's error gives, or else a closer look. */
function asLeft(finding: Finding, results: readonly HostResult[], tried: ReadonlySet<FindingId>): Finding {
  const { host, fix } = finding;
  const isAnotherRemedy = remedyGroups.some((group) => fix?.endsWith(`--only ${group}`) && !wants(tried, group));
  if (!isPluginCommand(fix, 'repair') || isAnotherRemedy) return finding;
  const hints = results.find(({ name }) => name === host)?.error?.hints ?? [];
  const advice = hints.findLast((hint) => hint.includes(`${pluginName()} `) && !hint.endsWith(fix ?? ''));
  return { ...finding, fix: advice ?? pluginCommand('diagnose', ...(host === null ? [] : [host])) };
}

/** A host that is only here for its Lease gets no other remedy. */
function repairAction(
  goal: Goal,
  needsRemedy: (host: Host) => boolean,
  unchecked: Map<string, Finding>,
): Action<ClusterState> {
  const wantsNothing = !looksAtHost(goal) && !goal.csrs && !goal.version && !goal.metadata?.length;
  const shown = new Map<string, Reclaimable | undefined>();
  return {
    ...converge('repair', 'repaired', goal),
    async observe(context, observed) {
      const { host } = observed;
      if (!needsRemedy(host) || wantsNothing)
        return { ...observed, host: { ...host, entry: undefined }, goal: {}, metadata: [], csrs: [] };
      const state = await converge('repair', 'repaired', goalFor(goal, observed)).observe(context, observed);
      if (state.unchecked) unchecked.set(host.name, notChecked(host, state.unchecked));
      else unchecked.delete(host.name);
      if (!('diff' in state)) return state;
      // Nothing is deleted that the user was not shown. The script passes over what has come into use since.
      if (!shown.has(host.name)) shown.set(host.name, state.diff.disk);
      return { ...state, diff: { ...state.diff, disk: state.diff.disk && shown.get(host.name) } };
    },
  };
}

/** What could not be looked at never counts as right. */
function notChecked({ name }: Host, error: PluginError): Finding {
  const kind = failureKind(error);
  return {
    id: loginFailureIds[kind === 'other' ? 'unreachable' : kind],
    severity: 'warning',
    host: name,
    summary: `The files and services of ${name} were not checked`,
    evidence: [error.message, ...error.hints],
    fix: pluginCommand('diagnose', name),
    causedBy: null,
    knownError: null,
  };
}
