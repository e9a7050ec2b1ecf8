import { requireRightHash } from '../../../cluster/resources/cluster-key.ts';
import { updateNode } from '../../../cluster/resources/nodes.ts';
import { rights } from '../../../cluster/resources/rights.ts';
import { createWicdToken } from '../../../cluster/resources/wicd-token.ts';
import { containerdService, defenderNote } from '../../../fleet/desired/containerd.ts';
import { desiredFiles } from '../../../fleet/desired/files/all.ts';
import { networkScriptPath } from '../../../fleet/desired/files/network-script.ts';
import {
  bootstrapArguments,
  wicdKubeconfig,
  wicdProgram,
  wicdService,
  wicdSetting,
} from '../../../fleet/desired/wicd.ts';
import { wicdServices } from '../../../fleet/drift/services.ts';
import { annotations, wicdName } from '../../../fleet/model/names.ts';
import { runProgram } from '../../../host/operations/program.ts';
import type { Change, ChangeContext } from '../../engine/action.ts';
import { wicdRules } from '../../planning/generation-rules.ts';
import type { NodeState } from '../../planning/state.ts';
import { learnNodeName, requireSuccess, startOrExplain } from '../programs.ts';
import { partOfSwap } from '../swap.ts';
import type { Generation } from './generation.ts';

function startContainerd(context: ChangeContext): Promise<void> {
  return startOrExplain(context, [containerdService.name], [containerdService]);
}

function startDaemon({ diff, operator, node, snapshot }: NodeState): Change {
  const define = diff.services.define.includes(wicdName)
    ? [{ ...wicdService(wicdSetting(operator, snapshot)), recovers: true }]
    : [];
  const before = ({ api, target }: ChangeContext): Promise<void> =>
    updateNode(api, target.node, (current) => requireRightHash(api, operator, current));
  return partOfSwap(
    { stage: 'daemon', before, request: { names: [wicdName], define } },
    {
      id: 'start-daemon',
      startsServices: true,
      summary: diff.services.define.length > 0 ? 'Start WICD, which defines and starts the services' : 'Start WICD',
      details: diff.services.define.filter(
        (name) => node && (operator.contract.wicdRunsContainerd || name !== containerdService.name),
      ),
      needs: [...rights.checkHash(operator), ...(operator.contract.wicdCertificates ? rights.approve : [])],
      async apply(context) {
        await before(context);
        await startOrExplain(context, [wicdName], define);
      },
    },
  );
}

export const wicd: Generation = {
  rules: wicdRules,

  async desiredFiles(context, host, fallback) {
    const [payload, inputs] = await Promise.all([context.sources.payload(), context.sources.inputs()]);
    const { origin, files } = payload;
    const lacksScript = !files.some(({ path }) => path === networkScriptPath);
    const desired = desiredFiles({
      operator: context.operator,
      inputs,
      payload: { origin, files },
      networkScript: !lacksScript
        ? undefined
        : fallback === 'borrow'
          ? await context.sources.borrowedNetworkScript()
          : 'kept',
      nodeName: host.node?.name,
    });
    return { ...desired, lacksToken: !inputs.wicdCredentials };
  },

  desiredServices: (context) => wicdServices(wicdSetting(context.operator, context.snapshot)),

  steps: {
    prepare: ({ desired, diff, operator: { namespace } }) =>
      desired?.lacksToken &&
      diff.files.files.some(({ target }) => target === wicdKubeconfig) && {
        id: 'make-token',
        summary: "Make WICD's token Secret",
        phase: 'stage',
        needs: rights.makeToken(namespace),
        async apply({ api, signal, sources }) {
          await createWicdToken(api, namespace, signal);
          sources.forgetInputs();
        },
      },

    bootstrap: ({ diff, operator, snapshot }) =>
      diff.setup.rebuild && {
        id: 'bootstrap',
        startsServices: true,
        summary: 'Start containerd and the kubelet, through WICD',
        details: operator.contract.wicdRunsContainerd ? [] : [defenderNote],
        async apply(context) {
          if (!operator.contract.wicdRunsContainerd) await startContainerd(context);
          const result = await runProgram(
            await context.connect(),
            wicdProgram,
            bootstrapArguments(wicdSetting(operator, snapshot)),
          );
          await requireSuccess(context, "WICD's bootstrap", result, ['containerd', 'kubelet']);
          await learnNodeName(context, result);
        },
      },

    startServices(state) {
      const { diff, operator } = state;
      const definesContainerd =
        !operator.contract.wicdRunsContainerd &&
        !diff.setup.rebuild &&
        diff.services.define.includes(containerdService.name);
      const setsDesired = diff.version.writeDesired && operator.version !== undefined;
      return [
        definesContainerd && {
          id: 'define-containerd',
          startsServices: true,
          summary: 'Define and start containerd',
          details: [defenderNote],
          apply: startContainerd,
        },
        setsDesired && {
          id: 'set-desired-version',
          summary: `Set desired-version to ${operator.version}`,
          needs: [...rights.editNode, ...rights.checkHash(operator)],
          apply: ({ api, target }) =>
            updateNode(api, target.node, async (current) => {
              await requireRightHash(api, operator, current);
              return { metadata: { annotations: { [annotations.desiredVersion]: operator.version ?? null } } };
            }),
        },
        diff.services.startsDaemon && startDaemon(state),
      ];
    },
  },
};
