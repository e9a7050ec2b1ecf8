import { setIgnored } from '../../cluster/resources/machines.ts';
import { readActivity } from '../../cluster/resources/operator-activity.ts';
import {
  holdUpgrade as overrideUpgradeable,
  pauseHealthCheck,
  scaledUpAgain,
  stopOperator,
} from '../../cluster/resources/pauses.ts';
import { rights } from '../../cluster/resources/rights.ts';
import { PluginError } from '../../errors.ts';
import { isReady } from '../../fleet/model/hosts.ts';
import { parsePause } from '../../fleet/model/pause.ts';
import { deletionRefusal } from '../../fleet/operator/machine-deletion.ts';
import { canBePaused } from '../../fleet/rules/health-checks.ts';
import type { Change, Step } from '../engine/action.ts';
import type { Observed } from '../planning/observed.ts';
import type { NodeState } from '../planning/state.ts';
import { healthChecksInTheWay } from '../planning/warnings.ts';

export const holdOperator: Step<Observed & Pick<NodeState, 'hold' | 'desired'>> = (observed) => {
  const { hold, host, operator, desired } = observed;
  const { machine } = host;
  if (hold?.level === 'label' && machine) {
    return {
      id: 'ignore-machine',
      summary: `Have the operator ignore Machine ${machine.name} meanwhile`,
      phase: 'hold',
      needs: rights.editMachine,
      async apply({ api, lease, signal }) {
        const undo = { kind: 'ignored-machine', machine: machine.name, uid: machine.uid } as const;
        const earlier = lease.undo.find(({ kind }) => kind === undo.kind);
        await setIgnored(api, machine, true, () => lease.remember(undo, earlier));
        // The Machine may have been queued since the plan was made. The next look then stops the operator.
        const isOurs = lease.undo.some(({ kind }) => kind === undo.kind);
        if (isOurs && (await readActivity(api, observed, signal)).queueRisk === undefined)
          await lease.remember({ ...undo, unqueued: true }, undo);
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
        ...hold.deletions.map(({ text }) => `when it starts again it would delete ${text}`),
      ],
      phase: 'hold',
      disruptive: true,
      refusal: deletionRefusal('this restart', hold.deletions),
      ifUndone: scaledUpAgain(),
      needs: [...rights.scaleOperator(operator.namespace), ...(hold.relay ? rights.relay(operator.namespace) : [])],
      async apply({ api, lease, signal, progress, target, access, sources }) {
        // The payload and the route go with the operator's pod.
        const payload = desired && (await sources.payload());
        await payload?.fetch(
          payload.files.filter(
            ({ path }) =>
              path.endsWith('.json') || desired?.files.some((file) => file.kind === 'payload' && file.path === path),
          ),
          { signal, onProgress: (done, total) => progress.bytes(done, total) },
        );
        if (hold.relay) {
          await access
            .startRelay(signal, { consented: true })
            .catch((error: Error) =>
              Promise.reject(signal.aborted ? error : new PluginError(`cannot start a relay pod: ${error.message}`)),
            );
        }
        await lease.remember({ kind: 'stopped-operator' });
        await stopOperator(api, operator, lease, signal);
        if (hold.relay) await target.disconnect();
      },
    }
  );
};

/** A new operator would want another version of the node that we are half way through. */
export const holdUpgrade: Step<NodeState> = ({ upgradeHold: condition, operator }) =>
  condition !== undefined && {
    id: 'hold-operator-upgrade',
    summary: 'Have OLM not upgrade the operator meanwhile',
    phase: 'hold',
    needs: rights.holdUpgrade(operator.namespace),
    async apply({ api, lease }) {
      await lease.remember({ kind: 'held-upgrade', condition });
      await overrideUpgradeable(api, condition, lease);
    },
  };

export const pauseHealthChecks: Step<NodeState> = (state) => {
  const { node, snapshot } = state;
  const nodeWasReady = node !== undefined && isReady(node);
  return (canBePaused(snapshot) ? healthChecksInTheWay(state) : [])
    .filter((check) => !check.paused || parsePause(check))
    .map(({ name }): Change => ({
      id: 'pause-health-check',
      summary: `Pause MachineHealthCheck ${name} meanwhile`,
      needs: rights.editHealthCheck,
      async apply({ api, lease }) {
        const inherited = lease.undo.some((undo) => undo.kind === 'paused-health-check' && undo.healthCheck === name);
        if (!inherited) await lease.remember({ kind: 'paused-health-check', healthCheck: name, nodeWasReady });
        await pauseHealthCheck(api, name, lease);
      },
    }));
};
