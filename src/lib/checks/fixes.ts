import { groupBy } from '../group-by.ts';
import { isClientCommand, isPluginCommand, pluginCommand } from '../invocation.ts';
import { catalog } from './catalog.ts';
import { type Fault, isVague, toFaults } from './causes.ts';
import type { Finding } from './run.ts';

/**
 * Gives each fault one fix, which its symptoms share. `repair` and `configure` go by each finding's own, and so do
 * not call this.
 */
export function withOneFix(findings: readonly Finding[], seesOnlyApi: boolean): Finding[] {
  const faults = toFaults(findings);
  const fixed = seesOnlyApi
    ? foldUnexplained(faults).flatMap((fault) => shareFix(fault, statusFix(fault)))
    : faults.flatMap((fault) => shareFix(fault, diagnosisFix(fault)));
  return fixed.map((finding) => ({ ...finding, fix: asAdviceIfItOnlyLooks(finding.fix) }));
}

/** A fix that stands as a bare command ends its finding. One that only shows something needs a person to go on. */
function asAdviceIfItOnlyLooks(fix: string | null): string | null {
  if (!isPluginCommand(fix, 'logs') && !isClientCommand(fix, 'logs', 'describe')) return fix;
  return `Mend what this shows, or send it to support with the bundle from ${pluginCommand('gather')}: ${fix}`;
}

/** Whether `status` could do no better than to point to `diagnose`. */
export function needsDiagnosis({ fix }: Pick<Finding, 'fix'>): boolean {
  return isPluginCommand(fix, 'diagnose');
}

function statusFix(fault: Fault): string | null {
  const [{ host, fix }] = fault;
  return host !== null && isUnexplained(fault) ? pluginCommand('diagnose', host) : fix;
}

function diagnosisFix(fault: Fault): string | null {
  const [root] = fault;
  if (root.host === null) return needsDiagnosis(root) ? null : root.fix;
  // Only this command does all that is left undone.
  if (root.id === 'node/version-missing' && hasCompetingFixes(fault)) return pluginCommand('reconfigure', root.host);
  if (!needsDiagnosis(root)) return root.fix;
  // Nothing on the host says why. If a restart does not help, it fails with each service's last words.
  return root.id === 'node/not-ready'
    ? pluginCommand('restart', root.host)
    : pluginCommand('logs', root.host, 'operator');
}

function isUnexplained(fault: Fault): boolean {
  const [root] = fault;
  return root.severity !== 'info' && isVague(root) && (needsDiagnosis(root) || hasCompetingFixes(fault));
}

function hasCompetingFixes(findings: readonly Finding[]): boolean {
  const commands = findings.filter(({ severity, fix }) => severity !== 'info' && isPluginCommand(fix));
  return new Set(commands.map(({ fix }) => fix)).size > 1;
}

/** A host that is broken for an unseen reason is one fault, whatever else the API shows of it. */
function foldUnexplained(faults: readonly Fault[]): Fault[] {
  const folded = new Map<Fault, Fault[]>();
  for (const [host, own] of groupBy(faults, ([root]) => root.host)) {
    const first = host === null ? undefined : own.find(isUnexplained);
    if (!first) continue;
    const others = own.filter((fault) => fault !== first && isVague(fault[0]));
    const symptoms = others.flatMap(([root, ...rest]) => [{ ...root, causedBy: first[0].id }, ...rest]);
    folded.set(first, [[...first, ...symptoms]]);
    for (const fault of others) folded.set(fault, []);
  }
  return faults.flatMap((fault) => folded.get(fault) ?? [fault]);
}

/** Under a cause that has no fix, each symptom keeps its own. */
function shareFix(fault: Fault, fix: string | null): Finding[] {
  const [root, ...symptoms] = fault;
  return [
    { ...root, fix },
    ...symptoms.map((symptom) => {
      if (fix === null) return needsDiagnosis(symptom) ? { ...symptom, fix } : symptom;
      return {
        ...symptom,
        fix,
        meanwhile: symptom.fix !== fix && cannotWait(symptom, fault, fix) ? symptom.fix : null,
      };
    }),
  ];
}

/** Whether a symptom's own fix is still needed beside that of its cause. */
function cannotWait({ id, severity, causedBy }: Finding, fault: Fault, fix: string): boolean {
  // These two pause the health check and write the hash themselves.
  if (severity === 'info' || isPluginCommand(fix, 'configure', 'reconfigure')) return false;
  if (id === 'machine/health-check-due') return true;
  // The operator deletes the Machine only once its Node has a version.
  if (id === 'node/key-hash-mismatch' && causedBy?.startsWith('ssh/')) return false;
  if (id === 'node/key-hash-mismatch') return !fault.some((other) => other.id === 'node/version-missing');
  // The operator fails for an unknown reason, and this plugin may well succeed where it does not.
  if (causedBy === 'operator/reconcile-error') return id.endsWith('/no-node');
  // `repair` works without the Machine's address.
  return causedBy === 'machine/no-internal-ip' && !isPluginCommand(fix, 'repair') && catalog[id].remedy !== undefined;
}
