import type { HostReport } from '../fleet/model/host-report.ts';
import type { Host } from '../fleet/model/objects.ts';
import { isSshRepairHint, keyChangeAdvice, prepareAdvice } from '../fleet/rules/ssh-repair.ts';
import { isPluginCommand, pluginCommand } from '../invocation.ts';
import { type Given, type Observation, sentence, type Verdict } from './check.ts';

/** The finding for each kind of failed login. */
export const loginFailureIds = {
  unreachable: 'ssh/unreachable',
  'auth-failed': 'ssh/auth-failed',
  'host-key-changed': 'ssh/host-key-changed',
  'not-admin': 'host/not-admin',
  'powershell-restricted': 'host/powershell-restricted',
} as const;

type Advice = Pick<Observation, 'fix' | 'evidence'>;

/** A failure's last hint says what to do. */
function remedyOf(host: Host, { hints }: NonNullable<HostReport['failure']>): Advice {
  const [evidence, last] = [hints.slice(0, -1), hints.at(-1) ?? ''];
  if (isSshRepairHint(last)) return { evidence, fix: pluginCommand('repair', host.name, '--only', 'ssh') };
  const isAboutSshd = last.startsWith('Check that the host is on');
  return isAboutSshd
    ? {
        evidence: hints,
        fix: `Check that ${host.name} is on, and that the network lets port 22 through. ${prepareAdvice(host)}`,
      }
    : { evidence, fix: hints.at(-1) };
}

/** `rotate-key` needs the old key, so it comes after a command that needs nothing, and before a visit to the console. */
export function withKeyChange(host: Host, { evidence = [], fix }: Advice): Advice {
  const advice = keyChangeAdvice(host);
  if (advice === undefined) return { evidence, fix };
  return fix === undefined || isPluginCommand(fix)
    ? { evidence: [...evidence, advice], fix }
    : { evidence, fix: `${advice}. Otherwise: ${fix}` };
}

export function loginFailure(
  kind: keyof typeof loginFailureIds,
  machineWarnings: readonly string[] = [],
): (host: Host, given: Given<'reports'>) => Verdict {
  return (host, { reports }) => {
    const failure = reports[host.name]?.failure;
    if (failure?.kind !== kind) return undefined;
    const remedy = remedyOf(host, failure);
    const { evidence = [], fix } = kind === 'auth-failed' ? withKeyChange(host, remedy) : remedy;
    return {
      summary: sentence(failure.message),
      evidence: [...evidence, ...(host.machine ? machineWarnings : [])],
      fix,
    };
  };
}
