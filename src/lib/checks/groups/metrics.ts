import {
  type Endpoints,
  endpointsDifferences,
  monitoringLabel,
  scrapedCount,
} from '../../fleet/desired/metrics-endpoints.ts';
import { type HostLease, leaseName } from '../../fleet/model/host-lease.ts';
import type { Host, Node } from '../../fleet/model/objects.ts';
import type { Release } from '../../fleet/operator/contract.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { check } from '../check.ts';
import { standingOf } from '../signatures/releases.ts';
import { unknownRelease } from '../unknown-release.ts';

function bugsBehind(release: Release | undefined, lacksNodes: boolean): string[] {
  const [bug, fixedIn] = lacksNodes
    ? ['empties the list each time that it restarts', ['6.0.0']]
    : ['leaves a deleted Machine in the list', ['3.1.1', '4.0.1', '5.0.0']];
  const { upgradeTo } = standingOf({ fixedIn }, release);
  return release && upgradeTo ? [`Operator ${release.join('.')} ${bug}. The fix is in ${upgradeTo}`] : [];
}

/** A live run that has cordoned a Node puts the list right when it uncordons it. Until then, either way is right. */
function nodesToJudge(hosts: readonly Host[], leases: readonly HostLease[], endpoints?: Endpoints | null): Node[] {
  const listed = endpoints?.subsets.flatMap(({ addresses }) => addresses.map(({ targetRef }) => targetRef.name)) ?? [];
  const atWork = leases
    .filter(({ abandoned, record }) => !abandoned && record?.undo.some(({ kind }) => kind === 'cordoned-node'))
    .map(({ name }) => name);
  return hosts.flatMap((host) => {
    const { node } = host;
    return node && atWork.includes(leaseName(host))
      ? { ...node, unschedulable: !listed.includes(node.name) }
      : (node ?? []);
  });
}

export const metricsChecks = {
  'metrics/endpoints-stale': check({
    severity: 'warning',
    description: 'The Endpoints windows-exporter are missing or wrong',
    needs: ['operator', 'monitoring', 'endpoints'],
    optional: ['leases'],
    causes: ['machine/no-internal-ip', 'network/vxlan-unsupported'],
    remedy: { group: 'endpoints' },
    inCluster: ({ operator, monitoring, endpoints, hosts, leases = [] }) => {
      if (monitoring && !operator.release) return unknownRelease;
      const nodes = nodesToJudge(hosts, leases, endpoints);
      const evidence =
        operator.contract.endpoints && monitoring ? endpointsDifferences(endpoints ?? undefined, nodes) : [];
      const { scraped, of } = scrapedCount(endpoints ?? undefined, nodes);
      return (
        evidence.length > 0 && {
          summary:
            scraped < of
              ? `Prometheus scrapes ${scraped} of ${of} Windows nodes`
              : "Prometheus' list of Windows nodes is out of date",
          evidence: [...evidence, ...bugsBehind(operator.release, scraped < of)],
          fix: pluginCommand('repair', '--only', 'endpoints'),
        }
      );
    },
  }),
  'metrics/monitoring-off': check({
    severity: 'info',
    description: "The operator's namespace lacks the monitoring label",
    needs: ['operator', 'monitoring'],
    inCluster: ({ operator, monitoring }) =>
      !monitoring && {
        summary: 'Windows nodes are not monitored',
        fix: clientCommand('label', 'namespace', operator.namespace, `${monitoringLabel}=true`, '--overwrite'),
      },
  }),
};
