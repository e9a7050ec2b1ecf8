import { endpointsDifferences, monitoringLabel, scrapedCount } from '../fleet/metrics-endpoints.ts';
import { clientCommand, pluginCommand } from '../invocation.ts';
import { type Check, check } from './check.ts';

export const metricsChecks: Check[] = [
  check(
    'metrics/endpoints-stale',
    ['operator', 'monitoring', 'endpoints'],
    ({ operator, monitoring, endpoints, hosts }) => {
      const nodes = hosts.flatMap(({ node }) => node ?? []);
      const evidence =
        operator.contract.endpoints && monitoring ? endpointsDifferences(endpoints ?? undefined, nodes) : [];
      const { scraped, of } = scrapedCount(endpoints ?? undefined, nodes);
      return (
        evidence.length > 0 && {
          summary:
            scraped < of
              ? `Prometheus scrapes ${scraped} of ${of} Windows nodes`
              : "Prometheus' list of Windows nodes is out of date",
          evidence,
          fix: pluginCommand('repair', '--only', 'endpoints'),
        }
      );
    },
  ),
  check(
    'metrics/monitoring-off',
    ['operator', 'monitoring'],
    ({ operator, monitoring }) =>
      !monitoring && {
        summary: 'Windows nodes are not monitored',
        fix: clientCommand('label', 'namespace', operator.namespace, `${monitoringLabel}=true`, '--overwrite'),
      },
  ),
];
