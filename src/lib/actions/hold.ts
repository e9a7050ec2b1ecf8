import type { PluginError } from '../errors.ts';
import { leaseName } from '../fleet/host-lease.ts';
import { parsePause } from '../fleet/pause.ts';
import { isIgnored, lacksAddress } from '../fleet/standing.ts';
import { casualtiesIn, casualtyRefusal } from './casualties.ts';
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
  { route, movesAddress = false }: { route?: string; movesAddress?: boolean },
): Promise<Hold | undefined> {
  const { host, operator } = situation;
  const { machine } = host;
  const { api } = visit.run.context;
  const pause = parsePause(operator.deployment);
  // On its start the operator visits every Machine.
  const casualties = casualtiesIn(situation.snapshot, visit.run.chosen);
  const stop = (because: string): Hold => ({
    level: 'stop',
    because,
    relay: route === visit.run.access.router.operator.name,
    casualties: casualties.map(({ text }) => `when it starts again it would delete ${text}`),
    refusal: casualtyRefusal('this restart', casualties),
  });
  if (operator.deployment.replicas === 0) {
    const settled = !operator.pod && (pause?.holders.includes(leaseName(host)) ?? true);
    return settled ? undefined : stop('another run has it stopped, and must not start it meanwhile');
  }
  // Without the overlay's adapter, as after a reboot, a Machine may get its address back.
  if (host.source === 'unmanaged' || (machine && host.node && lacksAddress(machine) && !movesAddress)) return undefined;
  if (!machine || host.entry) return stop('it has no way to skip one BYOH host');
  if (!operator.contract.ignoreLabel) return stop('this release has no way to skip one host');
  const sign = await signOfWork(api, operator, host, signal);
  if (sign !== undefined) return stop(`it may be working on this host: ${sign}`);
  return isIgnored(machine, operator) ? undefined : { level: 'label' };
}
