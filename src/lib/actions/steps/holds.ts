import { paths } from '../../cluster/paths.ts';
import { pauseHealthCheck, stopOperator } from '../../cluster/pauses.ts';
import { rights } from '../../cluster/rights.ts';
import { updateObject } from '../../cluster/update.ts';
import { PluginError } from '../../errors.ts';
import { covers } from '../../fleet/health-checks.ts';
import { isReady } from '../../fleet/hosts.ts';
import { labels } from '../../fleet/names.ts';
import { parseMachine } from '../../fleet/parse/machine.ts';
import { parsePause } from '../../fleet/pause.ts';
import { requiredIfServed } from '../../fleet/snapshot.ts';
import type { Hold } from '../hold.ts';
import type { Change, Situation, Step } from '../step.ts';
import type { Survey } from '../survey.ts';

export const holdOperator: Step<Situation & { hold?: Hold } & Partial<Pick<Survey, 'payload' | 'wanted'>>> = ({
  hold,
  host: { machine },
  operator,
  payload,
  wanted,
}) => {
  if (hold?.level === 'label' && machine) {
    return {
      id: 'ignore-machine',
      summary: `Have the operator ignore Machine ${machine.name} meanwhile`,
      phase: 'hold',
      needs: rights.editMachine,
      async apply({ api, lease }) {
        await updateObject(api, paths.machines(machine.name), async (raw) => {
          const { uid, deletedAt, labels: own } = parseMachine(raw);
          if (uid !== machine.uid || deletedAt)
            throw new PluginError(`Machine ${machine.name} was deleted while this command ran`);
          if (own[labels.ignore] === 'true') return undefined;
          await lease.remember({ kind: 'ignored-machine', machine: machine.name, uid });
          return { metadata: { labels: { [labels.ignore]: 'true' } } };
        });
      },
    };
  }
  return (
    hold?.level === 'stop' && {
      id: 'stop-operator',
      summary: 'Scale the operator to 0 meanwhile',
      details: [
        `because ${hold.because}`,
        ...(hold.relay ? ["a relay pod will carry SSH in place of the operator's"] : []),
        ...(operator.contract.wicdCertificates
          ? ["every node's WICD certificate lasts an hour, and is not renewed meanwhile"]
          : []),
        ...hold.casualties,
      ],
      phase: 'hold',
      disruptive: true,
      refusal: hold.refusal,
      needs: [...rights.scaleOperator(operator.namespace), ...(hold.relay ? rights.relay(operator.namespace) : [])],
      async apply({ api, lease, signal, progress, visit }) {
        // The payload and the route go with the operator's pod.
        await payload?.fetch(
          payload.files.filter(
            ({ path }) =>
              path.endsWith('.json') || wanted?.files.some((file) => file.kind === 'payload' && file.path === path),
          ),
          { signal, onProgress: (done, total) => progress.bytes(done, total) },
        );
        const { relay } = visit.run.access.router;
        if (hold.relay) {
          relay.consent = Promise.resolve(true);
          await relay
            .start(signal)
            .catch((error: Error) =>
              Promise.reject(signal.aborted ? error : new PluginError(`cannot start a relay pod: ${error.message}`)),
            );
        }
        await lease.remember({ kind: 'stopped-operator' });
        await stopOperator(api, operator, lease);
        if (hold.relay) visit.hangUp();
      },
    }
  );
};

export const pauseHealthChecks: Step<Survey> = ({ host: { machine }, node, gap, snapshot }) => {
  const checks =
    machine && (gap.join || gap.interrupts)
      ? requiredIfServed(snapshot, 'healthChecks').filter((check) => covers(check, machine))
      : [];
  return checks
    .filter((check) => !check.paused || parsePause(check))
    .map(({ name }): Change => ({
      id: 'pause-health-check',
      summary: `Pause MachineHealthCheck ${name} meanwhile`,
      needs: rights.editHealthCheck,
      async apply({ api, lease }) {
        const inherited = lease.undo.some((undo) => undo.kind === 'paused-health-check' && undo.healthCheck === name);
        if (!inherited)
          await lease.remember({
            kind: 'paused-health-check',
            healthCheck: name,
            nodeWasReady: node !== undefined && isReady(node),
          });
        await pauseHealthCheck(api, name, lease);
      },
    }));
};
