import pLimit from 'p-limit';
import { TimeUp, within } from '../../abortable.ts';
import { attempt } from '../../cluster/snapshot.ts';
import type { PluginError } from '../../errors.ts';
import { fileDrift, lostKeptFile, neededBytes, uncomparedWarning, variableDrift } from '../../fleet/drift/files.ts';
import { serviceDrift } from '../../fleet/drift/services.ts';
import type { HostFacts } from '../../fleet/model/host-facts.ts';
import type { HostReport } from '../../fleet/model/host-report.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { redact } from '../../fleet/rules/redact.ts';
import {
  HostKeyChanged,
  LoginRefused,
  NotAdministrator,
  PowerShellRestricted,
  Unreachable,
} from '../../host/errors.ts';
import { inspectHost } from '../../host/operations/inspect.ts';
import type { Remote } from '../../host/operations/script.ts';
import { shortDuration } from '../../units.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { generationOf } from '../steps/generations/index.ts';

const hostsAtOnce = 32;

export interface Examination {
  /** For each host. */
  timeoutMs: number;
  visitsHosts: boolean;
  /** False leaves out the slower questions about the node's work. */
  surveys?: boolean;
  /** Called while a host is still logged in to. */
  whileThere?(host: Host, remote: Remote, facts: HostFacts): Promise<void>;
}

export async function reportOnHosts(
  context: ClusterContext,
  hosts: readonly Host[],
  examination: Examination,
): Promise<Record<string, HostReport>> {
  const reports = await pLimit(hostsAtOnce).map(hosts, async (host) => {
    const timedOut = new Unreachable(`${host.name} did not answer in ${shortDuration(examination.timeoutMs)}`, {
      hints: ['It may be overloaded. To wait longer, raise --timeout.'],
    });
    const { value, error } = await attempt(
      within(examination.timeoutMs, context.signal, (signal) => reportOn(context, host, examination, signal)).catch(
        (error: unknown) => Promise.reject(error instanceof TimeUp ? timedOut : (error as Error)),
      ),
    );
    return [
      host.name,
      error ? { failure: { kind: failureKind(error), message: error.message, hints: [...error.hints] } } : value,
    ] as const;
  });
  return Object.fromEntries(reports);
}

export function failureKind(error: PluginError): NonNullable<HostReport['failure']>['kind'] {
  if (error instanceof Unreachable) return 'unreachable';
  if (error instanceof NotAdministrator) return 'not-admin';
  if (error instanceof PowerShellRestricted) return 'powershell-restricted';
  if (error instanceof LoginRefused) return 'auth-failed';
  return error instanceof HostKeyChanged ? 'host-key-changed' : 'other';
}

async function reportOn(
  context: ClusterContext,
  host: Host,
  examination: Examination,
  signal: AbortSignal,
): Promise<HostReport> {
  const generation = generationOf(context.operator);
  const [session, desired] = await Promise.all([
    context.access.logIn(host, signal),
    attempt(generation.desiredFiles(context, host, 'keep')),
  ]);
  try {
    const probe = {
      internalApiUrl: context.snapshot.parts.infrastructure?.value?.internalApiUrl,
      reverseLookup: host.source === 'byoh',
    };
    const facts = await inspectHost({ session, signal }, context.operator, {
      desired: desired.value,
      probe,
      survey: examination.surveys ?? true,
    });
    const clockSkewMs = facts.now - context.api.now();
    const files = desired.value && fileDrift(desired.value, facts).files;
    const services =
      context.operator.release &&
      (await attempt(Promise.resolve().then(() => generation.desiredServices(context, host, facts, desired.value))))
        .value;
    await examination.whileThere?.(host, { session, signal }, facts);
    return {
      facts: withoutSecrets(facts),
      loggedInWith: session.keyHash ?? 'agent',
      clockSkewMs,
      driftedFiles: files &&
        desired.value && [...files.map(({ target }) => target), ...lostKeptFile(desired.value, facts)],
      filesUnknown: desired.error?.message ?? (desired.value?.kept && uncomparedWarning),
      driftedVariables: variableDrift(context.operator, facts),
      neededBytes: files && neededBytes(files, facts),
      services: services && serviceDrift(services, facts),
    };
  } finally {
    await session.close();
  }
}

function withoutSecrets(facts: HostFacts): HostFacts {
  const plain = { ...facts, files: facts.files.map(({ path, sha256 }) => ({ path, sha256 })) };
  return JSON.parse(JSON.stringify(plain), (_, value: unknown) =>
    typeof value === 'string' ? redact(value) : value,
  ) as HostFacts;
}
