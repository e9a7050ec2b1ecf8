import { operatorName } from '../../fleet/model/names.ts';
import { isUpgradeHold } from '../../fleet/parse/operator-condition.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { ago, check, minutes } from '../check.ts';

/** Long enough to configure a host. */
const busyTime = 30 * minutes;

export const waitForRun = 'Let that run of this plugin end before the upgrade starts.';

/** Whether the upgrade can start at all. */
export const upgradeClusterChecks = {
  'upgrade/skips-release': check({
    severity: 'warning',
    description: "The target is more than one minor version beyond the operator's, which does not start there",
    needs: ['upgrade', 'operator'],
    inCluster: ({ upgrade: { steps, target }, operator }) =>
      target &&
      steps.length > 1 && {
        summary: `Operator ${operator.release?.join('.') ?? 'of this cluster'} does not start on OpenShift ${target.openShift}, and OLM moves it only one minor version at a time`,
        evidence:
          steps.length === 2 && /^4\.\d*[02468]$/.test(target.openShift)
            ? [`For a Control Plane Only update, uninstall the operator first, and install ${target.name} afterwards`]
            : [],
        fix: `At each of ${steps.map(({ openShift }) => openShift).join(', ')}, upgrade the operator and let it finish the Windows nodes before the cluster goes on.`,
      },
  }),
  'upgrade/operator-not-upgradeable': check({
    severity: 'error',
    description: "The operator's Upgradeable condition is False, so OLM keeps it. A warning for the first 30 minutes",
    needs: ['upgrade', 'operator', 'operatorCondition'],
    causes: ['operator/left-paused', 'upgrade/change-under-way', 'operator/known-error', 'byoh/invalid-entry'],
    inCluster: ({ operatorCondition: condition, operator: { namespace }, now }) => {
      if (!condition) return undefined;
      const { name, overrides, upgradeable } = condition;
      const index = overrides.findIndex(({ type }) => type === 'Upgradeable');
      const override = overrides[index];
      const summary = 'OLM will not upgrade the operator';
      if (override?.status === 'True') return undefined;
      if (override && isUpgradeHold(override))
        return {
          summary: `${summary} while a run of this plugin holds it`,
          fix: `Let that run end, or if it was cut off: ${pluginCommand('repair', '--only', 'operator')}`,
        };
      if (override) {
        const path = `/spec/overrides/${index}`;
        // The test keeps the command from removing another entry if the list has changed since.
        const patch = [
          { op: 'test', path: `${path}/type`, value: 'Upgradeable' },
          { op: 'remove', path },
        ];
        return {
          summary: `${summary}: someone has overridden its Upgradeable condition`,
          evidence: override.reason ? [`The reason given is ${override.reason}`] : [],
          fix: clientCommand(
            'patch',
            `operatorcondition/${name}`,
            '-n',
            namespace,
            '--type=json',
            '-p',
            JSON.stringify(patch),
          ),
        };
      }
      if (!upgradeable || upgradeable.value) return undefined;
      const isAtWork = now - upgradeable.since < busyTime;
      return {
        severity: isAtWork ? 'warning' : undefined,
        summary: `${summary} while it is busy or failing: its Upgradeable condition is False`,
        evidence: [`It became False ${ago(upgradeable.since || undefined, now)}`],
        fix: isAtWork
          ? 'Wait for the operator to finish the host that it is working on, and run this again.'
          : `Mend the error that keeps coming back in the operator's log: ${clientCommand('logs', `deployment/${operatorName}`, '-n', namespace)}`,
      };
    },
  }),
  'upgrade/cluster-not-upgradeable': check({
    severity: 'error',
    description: "The ClusterVersion's Upgradeable condition is False, and the target is another minor version",
    needs: ['upgrade', 'clusterUpgradeBar'],
    inCluster: ({ upgrade, clusterUpgradeBar }) =>
      upgrade.isMinor &&
      clusterUpgradeBar !== null && {
        summary: 'The cluster refuses to move to another minor version: its Upgradeable condition is False',
        evidence: [clusterUpgradeBar],
        fix: 'Do what the Upgradeable condition of ClusterVersion version asks, which oc adm upgrade prints in full.',
      },
  }),
  'upgrade/change-under-way': check({
    severity: 'error',
    description: 'A run of this plugin is changing a host',
    needs: ['upgrade', 'leases'],
    inCluster: ({ leases, now }) =>
      leases.map(
        ({ abandoned, holder, record, name, acquiredAt }) =>
          !abandoned && {
            summary: `${holder} is running ${record?.command ?? 'a command'} on ${record?.host ?? name}`,
            evidence: [`It began ${ago(acquiredAt, now)}`],
            fix: waitForRun,
          },
      ),
  }),
};
