import { labels } from '../../fleet/model/names.ts';
import { isManaged, isOutdated, versionOf } from '../../fleet/model/node-state.ts';
import type { Platform } from '../../fleet/model/objects.ts';
import { knownSeries } from '../../fleet/operator/series.ts';
import { supportedBuilds } from '../../fleet/operator/windows-builds.ts';
import { kubeletSkew, minorOf } from '../../fleet/rules/kubelet-skew.ts';
import { prepareAdvice } from '../../fleet/rules/ssh-repair.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { check, type Unknown } from '../check.ts';
import { withKeyChange } from '../login-failures.ts';
import { isUpgrading } from '../grace-periods.ts';
import { isUpgraded } from '../upgrade/scope.ts';
import { machineApiCommand } from './machine.ts';

const unknownTarget: Unknown = {
  unknown: "the cluster's version cannot be told, or is newer than this plugin. Give --to, or upgrade the plugin",
};

/** The series of the operator that move a platform's volumes to CSI, and wait for a person's word before they do. */
const csiMigrations: Partial<Record<Platform, readonly string[]>> = { Azure: ['8', '9'], VSphere: ['9'] };

/** Whether the next operator can upgrade each host, and the next OpenShift can have it. */
export const upgradeHostChecks = {
  'upgrade/mixed-versions': check({
    severity: 'error',
    description: 'The Node has not finished the last upgrade',
    needs: ['upgrade', 'operator', 'version'],
    causes: ['upgrade/budget-blocks', 'upgrade/budgets-overlap', 'ssh/auth-failed', 'ssh/unreachable'],
    eachNode: (host, given) => {
      const { hosts, version, now } = given;
      if (!isUpgraded(host, given) || !isOutdated(host.node, version)) return undefined;
      const atWork = hosts.find(({ node }) => node && isUpgrading(node, now) && versionOf(node) !== version);
      return {
        summary: `Node ${host.name} is still at ${versionOf(host.node)}, and the operator is at ${version}`,
        fix: atWork
          ? `Wait until every Node is at ${version}: the operator is upgrading ${atWork.name} now.`
          : pluginCommand('reconfigure', host.name),
      };
    },
  }),
  'upgrade/key-refused': check({
    severity: 'error',
    description: "The host lets your SSH agent in, but not the cluster's key",
    needs: ['upgrade', 'keyHash'],
    eachProbe: (host, { keyHash }) => {
      const { loggedInWith } = host.report;
      if (loggedInWith === keyHash) return undefined;
      if (loggedInWith !== 'agent') return { unknown: "the key of -i is not the cluster's, which was not tried" };
      return {
        summary: `${host.name} refuses the cluster's key, so the operator cannot upgrade it`,
        ...withKeyChange(host, {
          evidence: [
            'Only a key of your SSH agent got in',
            ...(host.machine ? ['The operator deletes a Machine that refuses it during an upgrade'] : []),
          ],
          fix: prepareAdvice(host),
        }),
      };
    },
  }),
  'upgrade/build-dropped': check({
    severity: 'error',
    description: "The target's operator does not support the host's build of Windows",
    needs: ['upgrade'],
    optional: ['reports'],
    eachNode: ({ name, node, machine }, { upgrade: { target }, reports }) => {
      if (!target) return unknownTarget;
      const build = reports?.[name]?.facts?.build ?? Number(node.kernelVersion?.split('.')[2]);
      if (!build) return { unknown: 'neither the host nor its Node gave its build of Windows' };
      const builds = supportedBuilds(target.last);
      return (
        !builds.includes(build) && {
          summary: `${name} runs Windows build ${build}, and operator ${target.name} supports only ${builds.join(', ')}`,
          fix: machine?.machineSet
            ? `Before the upgrade, give MachineSet ${machine.machineSet} an image of one of those builds, and replace its Machines.`
            : `Before the upgrade, replace ${name} with a server of one of those builds.`,
        }
      );
    },
  }),
  'upgrade/kubelet-skew': check({
    severity: 'error',
    description: "The kubelet is too old for the target's API server",
    needs: ['upgrade', 'operator'],
    causes: ['upgrade/mixed-versions', 'upgrade/host-left-out', 'node/kubelet-skew'],
    eachNode: ({ name, node }, { upgrade: { target }, operator }) => {
      if (!target) return unknownTarget;
      const kubelet = node.kubeletVersion ?? '';
      if (minorOf(kubelet) === undefined) return { unknown: "the Node does not give its kubelet's version" };
      const skew = kubeletSkew(kubelet, `1.${target.kubernetes}`);
      if (!skew?.unsupported) return undefined;
      const furthest = knownSeries.findLast(({ kubernetes }) => !kubeletSkew(kubelet, `1.${kubernetes}`)?.unsupported);
      return {
        summary: `The kubelet of ${name} does not fit OpenShift ${target.openShift}`,
        evidence: [`If the node stays as it is, ${skew.description}`],
        fix:
          furthest && !isOutdated(node, operator.version)
            ? `Take the cluster no further than ${furthest.openShift} until the operator has upgraded the Windows nodes.`
            : pluginCommand('reconfigure', name),
      };
    },
  }),
  'upgrade/machine-replaced': check({
    severity: 'warning',
    description: 'The next operator deletes the Machine instead of upgrading it. An error if it has no MachineSet',
    needs: ['upgrade'],
    eachMachine: ({ machine, node }, { upgrade: { next } }) => {
      if (!node || next.oldest.upgradesInPlace) return undefined;
      const who = next.newest.upgradesInPlace ? `Operator ${next.oldest.release.join('.')}` : `Operator ${next.name}`;
      const later = next.newest.upgradesInPlace ? [`Later releases of operator ${next.name} upgrade it in place`] : [];
      if (!machine.machineSet)
        return {
          severity: later.length > 0 ? undefined : 'error',
          summary: `${who} upgrades only by replacing, and cannot replace Machine ${machine.name}, which has no MachineSet`,
          evidence: later,
          fix: `Make a Windows MachineSet to take over its pods, and then delete Machine ${machine.name}.`,
        };
      return {
        summary: `${who} will delete Machine ${machine.name}, and its MachineSet will make a new one`,
        evidence: [...later, ...(machine.hooks ?? []).map((hook) => `Its deletion waits for the hook ${hook}`)],
        fix: `Copy what you need off the Machines of MachineSet ${machine.machineSet}, and check that its image still exists and takes the cluster's key.`,
      };
    },
  }),
  'upgrade/host-left-out': check({
    severity: 'warning',
    description: 'The operator will not upgrade the Node: it does not manage it, or is told to ignore its Machine',
    needs: ['upgrade', 'operator', 'entries'],
    eachNode: (host, given) => {
      const { name, machine, clusterApiMachine } = host;
      if (isUpgraded(host, given)) return undefined;
      const summary = `The operator will not upgrade ${name}`;
      if (machine && isManaged(host))
        return {
          summary: `${summary}: its Machine has the label ${labels.ignore}`,
          fix: machineApiCommand('label', 'machine.machine.openshift.io', machine.name, `${labels.ignore}-`),
        };
      if (clusterApiMachine)
        return {
          summary: `${summary}: its Machine is one of Cluster API`,
          fix: `After the upgrade, replace Machine ${clusterApiMachine.name} in namespace ${clusterApiMachine.namespace}.`,
        };
      return {
        summary: `${summary}: it has neither a Machine nor an entry`,
        fix: `Add the address of ${name} to ConfigMap windows-instances in namespace ${given.operator.namespace}, or upgrade it by the means that set it up.`,
      };
    },
  }),
  'upgrade/volumes-not-migrated': check({
    severity: 'error',
    description: 'Operator 8 or 9 will not upgrade a node that has volumes on Azure or vSphere until it is allowed to',
    needs: ['upgrade', 'operator', 'infrastructure'],
    eachNode: (host, given) => {
      const { node, name } = host;
      const { steps, target } = given.upgrade;
      const migrating = csiMigrations[given.infrastructure.platform] ?? [];
      const step = [...steps, target].find((series) => series && migrating.includes(series.name));
      const isAllowed = [labels.allowUpgrade, labels.csiConfigured].some((label) => node.labels[label] === 'true');
      return (
        step &&
        node.hasAttachedVolumes === true &&
        !isAllowed &&
        isUpgraded(host, given) && {
          summary: `Operator ${step.name} will not upgrade ${name} until you allow it, because its volumes move to CSI`,
          fix: `Deploy the platform's CSI node driver for Windows, and then run: ${clientCommand('label', 'node', name, `${labels.allowUpgrade}=true`)}`,
        }
      );
    },
  }),
};
