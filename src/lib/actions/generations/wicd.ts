import { atMost } from '../../abortable.ts';
import { createWicdToken } from '../../cluster/host-inputs.ts';
import { nodeWhen, setUnschedulable, updateNode } from '../../cluster/nodes.ts';
import { rights } from '../../cluster/rights.ts';
import { wantedFiles } from '../../fleet/files/wanted.ts';
import { annotations, wicdName } from '../../fleet/names.ts';
import { wicdServices } from '../../fleet/service-drift.ts';
import { versionOf } from '../../fleet/standing.ts';
import { bootstrapArguments, cleanupArguments, wicdKubeconfig, wicdProgram, wicdService } from '../../fleet/wicd.ts';
import { installStaged } from '../../host/operations/files.ts';
import { runProgram } from '../../host/operations/program.ts';
import { stopServices } from '../../host/operations/services.ts';
import type { Generation } from '../generation.ts';
import { requireRightHash } from '../proof.ts';
import type { Change, Work } from '../step.ts';
import { learnNodeName, requireSuccess, startOrExplain } from '../steps/programs.ts';
import { seeRebootThrough } from '../steps/reboot.ts';
import type { Survey } from '../survey.ts';
import { waitFor } from '../waiting.ts';

/** WICD asks for a reboot as soon as it has started, if it is going to. */
const rebootRequestMs = 30_000;

export const wicd: Generation = {
  async wantedFiles(run, host) {
    const [payload, inputs] = await Promise.all([run.payload(), run.inputs()]);
    return wantedFiles({
      operator: run.operator,
      inputs,
      payload: payload.files,
      payloadOrigin: payload.origin,
      nodeName: host.node?.name,
    });
  },

  wantedServices: (run) => wicdServices(run.operator),

  prepare: ({ lacksToken, gap, operator: { namespace } }) =>
    lacksToken &&
    gap.files.some(({ target }) => target === wicdKubeconfig) && {
      id: 'make-token',
      summary: "Make WICD's token Secret",
      phase: 'stage',
      needs: rights.makeToken(namespace),
      async apply({ api, signal, visit }) {
        await createWicdToken(api, namespace, signal);
        visit.run.forgetInputs();
      },
    },

  removeServices: ({ gap, operator }) =>
    gap.takeApart && {
      id: 'remove-services',
      summary: 'Remove the services, and end the containers',
      disruptive: !gap.join,
      async apply(work) {
        const reach = await work.visit.reach(work.signal);
        await stopServices(reach, [], [wicdName]);
        await installStaged(reach, {
          files: gap.files.filter(({ target }) => [wicdProgram, wicdKubeconfig].includes(target)),
          copies: true,
          final: false,
        });
        const cleanUp = (): ReturnType<typeof runProgram> => runProgram(reach, wicdProgram, cleanupArguments(operator));
        // With no Node to annotate, it panics after removing a proxy's variables. The second time there are none.
        const first = await cleanUp();
        await requireSuccess(work, "WICD's cleanup", first.code === 0 ? first : await cleanUp(), []);
      },
    },

  bootstrap: ({ gap, operator }) =>
    gap.rebuild && {
      id: 'bootstrap',
      summary: 'Start containerd and the kubelet, through WICD',
      async apply(work) {
        const result = await runProgram(await work.visit.reach(work.signal), wicdProgram, bootstrapArguments(operator));
        await requireSuccess(work, "WICD's bootstrap", result, ['containerd', 'kubelet']);
        await learnNodeName(work, result);
      },
    },

  startServices(survey) {
    const { gap, operator, node } = survey;
    const setsDesired = gap.desiredVersion && operator.version !== undefined;
    return [
      setsDesired && {
        id: 'set-desired-version',
        summary: `Set desired-version to ${operator.version}`,
        needs: rights.editNode,
        apply: ({ api, visit }) =>
          updateNode(api, visit.node, async (current) => {
            await requireRightHash(api, operator, current);
            return { metadata: { annotations: { [annotations.desiredVersion]: operator.version ?? null } } };
          }),
      },
      gap.startsDaemon && {
        id: 'start-daemon',
        summary: gap.undefinedServices.length > 0 ? 'Start WICD, which defines and starts the services' : 'Start WICD',
        details: node ? gap.undefinedServices : [],
        needs: operator.contract.wicdCertificates ? rights.approve : [],
        async apply(work) {
          await updateNode(work.api, work.visit.node, (current) => requireRightHash(work.api, operator, current));
          await startOrExplain(
            work,
            [wicdName],
            gap.undefinedServices.includes(wicdName) ? [{ ...wicdService(operator), recovers: true }] : [],
          );
        },
      },
    ];
  },

  complete(survey): Change | false {
    const { gap, operator } = survey;
    return (
      (gap.version || gap.reboot === 'expected') && {
        id: 'await-version',
        summary: gap.version
          ? `Wait for WICD to set version to ${operator.version}`
          : 'Wait for WICD to apply the proxy settings and CAs',
        details: gap.reboot === 'expected' ? ['new proxy settings or CAs need a reboot'] : [],
        disruptive: gap.reboot === 'expected' && !gap.join,
        apply: (work) => awaitVersion(work, survey),
      }
    );
  },
};

async function awaitVersion(work: Work, survey: Survey): Promise<void> {
  const { api, visit, signal } = work;
  const { gap, operator } = survey;
  const asksForReboot = ({ annotations: own }: { annotations: object }): boolean => annotations.rebootRequired in own;
  if (!gap.version)
    await atMost(rebootRequestMs, signal, (signal) => nodeWhen(api.withSignal(signal), visit.node, asksForReboot));
  for (;;) {
    const node = await waitFor(work, 'WICD to set the version annotation', [wicdName, 'kubelet'], (api) =>
      nodeWhen(api, visit.node, (node) => asksForReboot(node) || versionOf(node) === operator.version),
    );
    if (!asksForReboot(node)) break;
    await seeRebootThrough(work, survey);
  }
  // The operator uncordons a node that it has rebooted, whoever had cordoned it, and it may have been quicker than we.
  const wasCordoned =
    survey.node?.unschedulable === true || work.lease.undo.some(({ kind }) => kind === 'cordoned-node');
  if (wasCordoned) await setUnschedulable(api, visit.node, true);
}
