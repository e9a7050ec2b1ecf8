import { PluginError } from '../errors.ts';
import { leaseName } from '../fleet/host-lease.ts';
import { parsePause } from '../fleet/pause.ts';
import { deletionReason, isIgnored, lacksAddress } from '../fleet/standing.ts';
import { pluginCommand } from '../invocation.ts';
import { signOfWork } from './operator-activity.ts';
import type { Situation } from './step.ts';
import type { Visit } from './visit.ts';

export type Hold =
  { level: 'label' } | { level: 'stop'; because: string; relay: boolean; casualties: string[]; refusal?: PluginError };

/** The least that keeps the operator off a host that it would otherwise work on. Undefined if nothing more is needed. */
export async function holdFor(
  visit: Visit,
  situation: Situation,
  signal: AbortSignal,
  route?: string,
): Promise<Hold | undefined> {
  const { host, operator } = situation;
  const { machine } = host;
  const { api } = visit.run.context;
  const pause = parsePause(operator.deployment);
  const stop = (because: string): Hold => ({
    level: 'stop',
    because,
    relay: route === visit.run.access.router.operator.name,
    ...casualtiesOf(visit, situation),
  });
  if (operator.deployment.replicas === 0) {
    const settled = !operator.pod && (pause?.holders.includes(leaseName(host)) ?? true);
    return settled ? undefined : stop('another run has it stopped, and must not start it meanwhile');
  }
  if (host.source === 'unmanaged' || (machine && host.node && lacksAddress(machine))) return undefined;
  if (!machine || host.entry) return stop('it has no way to skip one BYOH host');
  if (!operator.contract.ignoreLabel) return stop('this release has no way to skip one host');
  const sign = await signOfWork(api, operator, host, signal);
  if (sign !== undefined) return stop(`it may be working on this host: ${sign}`);
  return isIgnored(machine, operator) ? undefined : { level: 'label' };
}

/** On its start the operator visits every Machine. */
function casualtiesOf(
  { run }: Visit,
  { snapshot, operator }: Situation,
): { casualties: string[]; refusal?: PluginError } {
  const casualties = snapshot.fleet.hosts.flatMap((other) => {
    const reason = deletionReason(other, operator, snapshot.parts.keyHash?.value);
    const spared = !other.machine || isIgnored(other.machine, operator) || run.chosen.has(leaseName(other));
    return reason && !spared ? [`when it starts again it would delete Machine ${other.machine?.name}: ${reason}`] : [];
  });
  const hints = [`Name those hosts in this command too, or put them right first: ${pluginCommand('status')}`];
  return {
    casualties,
    refusal:
      casualties.length > 0
        ? new PluginError('restarting the operator would cost another Machine', { hints })
        : undefined,
  };
}
