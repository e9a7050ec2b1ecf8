import { folders } from '../../fleet/desired/files/places.ts';
import { diskFillers, nearEviction, vmToolsTemplateAdvice } from '../../fleet/desired/upkeep.ts';
import { serviceOn, type Survey, totalBytes } from '../../fleet/model/host-facts.ts';
import { versionOf } from '../../fleet/model/node-state.ts';
import { server2019, server2022, supportedBuilds } from '../../fleet/operator/windows-builds.ts';
import { prepareAdvice } from '../../fleet/rules/ssh-repair.ts';
import { pluginCommand } from '../../invocation.ts';
import { shortBytes, shortDuration } from '../../units.ts';
import { check, minutes, unanswered } from '../check.ts';
import { loginFailure } from '../login-failures.ts';
import { unknownRelease } from '../unknown-release.ts';

const firstGoodUpdate = 681;

type Folder = NonNullable<Survey['diskUse']>['folders'][number];

function largestFolders(survey: Survey | null | undefined): Folder[] {
  const folders = survey?.diskUse?.folders.filter(({ bytes }) => bytes > 0) ?? [];
  return folders.toSorted((a, b) => b.bytes - a.bytes).slice(0, 4);
}

/** Names the largest folder only if it holds as much as is lacking. */
function wayToFree(node: string | undefined, survey: Survey | null | undefined, lackingBytes: number): string {
  const { logs = [], images = [] } = survey?.diskUse?.reclaimable ?? {};
  const reclaimable = node === undefined ? 0 : totalBytes([...logs, ...images]);
  const repair = pluginCommand('repair', node ?? '', '--only', 'disk');
  if (reclaimable >= lackingBytes) return repair;
  const largest = largestFolders(survey).find(({ bytes }) => bytes >= lackingBytes);
  const advice = diskFillers.find(({ path }) => path === largest?.path)?.remedy ?? 'Free some space, or grow the disk.';
  return reclaimable > 0
    ? `${advice} Old logs and unused images hold only ${shortBytes(reclaimable)}: ${repair}`
    : advice;
}

/** Windows takes a name that differs only in case for the same one, and will not rename to it. */
function validHostname(hostname: string): string {
  const lower = hostname.toLowerCase();
  const valid =
    lower
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 13)
      .replace(/^-|-$/g, '') || 'windows';
  return valid === lower ? `${valid}-1` : valid;
}

export const hostChecks = {
  'host/not-admin': check({
    severity: 'error',
    description: 'The SSH user is not an administrator',
    needs: ['reports'],
    preflight: 'blocks',
    eachHost: loginFailure('not-admin'),
  }),
  'host/powershell-restricted': check({
    severity: 'error',
    description: "A policy, or Constrained Language Mode, forbids the plugin's scripts",
    needs: ['reports'],
    preflight: 'blocks',
    eachHost: loginFailure('powershell-restricted'),
  }),
  'host/unsupported-build': check({
    severity: 'error',
    description: 'The operator does not support this build of Windows',
    needs: ['operator'],
    explains: ['node/version-missing', 'network/overlay-not-up'],
    preflight: 'blocks',
    eachNode: ({ name, node }, { operator: { release } }) => {
      const build = Number(node.kernelVersion?.split('.')[2]);
      if (!release || !build || versionOf(node) !== undefined) return undefined;
      const builds = supportedBuilds(release);
      return (
        !builds.includes(build) && {
          summary: `${name} runs Windows build ${build}, and this operator supports ${builds.join(', ')}`,
          fix: 'Use a supported Windows Server.',
        }
      );
    },
    eachProbe: ({ name, facts: { build }, probe: { update } }, { operator }) => {
      if (!operator.release) return unknownRelease;
      const builds = supportedBuilds(operator.release);
      if (!builds.includes(build))
        return {
          summary: `${name} runs Windows build ${build}, and this operator supports ${builds.join(', ')}`,
          fix: 'Use a supported Windows Server.',
        };
      if (build !== server2022) return undefined;
      if (update === null) return unanswered('its update level');
      return (
        update < firstGoodUpdate && {
          summary: `${name} runs build ${build}.${update}, and needs ${build}.${firstGoodUpdate} or later`,
          fix: 'Install the latest cumulative update.',
        }
      );
    },
  }),
  'host/hostname-invalid': check({
    severity: 'error',
    description: "A BYOH host's name is not a lower-case RFC 1123 label",
    preflight: 'blocks',
    eachProbe: ({ name, source, node, facts: { hostname } }) =>
      source === 'byoh' &&
      !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(hostname) && {
        summary: `${name} calls itself ${hostname}, and a BYOH host's name must be lower-case letters, digits and hyphens`,
        fix: `${node ? `Run ${pluginCommand('deconfigure', name)} and then r` : 'R'}ename it under System Properties, or with Rename-Computer, to a name such as ${validHostname(hostname)}, and reboot it.`,
      },
  }),
  'host/reverse-dns': check({
    severity: 'warning',
    description: "No PTR record gives a BYOH host's name",
    preflight: 'blocks',
    eachProbe: ({ name, source, facts: { hostname }, probe: { reverseNames } }) => {
      if (source !== 'byoh') return undefined;
      if (!reverseNames) return unanswered('a reverse lookup');
      return (
        !reverseNames.some((each) => each.toLowerCase().split('.')[0] === hostname.toLowerCase()) && {
          summary: `The address of ${name} does not resolve back to ${hostname}, so the operator may not approve its certificates`,
          evidence: reverseNames.map((each) => `It resolves to ${each}`),
          fix: `In the DNS that the cluster uses, add a PTR record that gives ${hostname.toLowerCase()} for the address of ${name}.`,
        }
      );
    },
  }),
  'host/containers-feature-off': check({
    severity: 'warning',
    description: 'The Containers feature is off',
    preflight: 'informs',
    eachProbe: ({ name, node, entry, facts }) =>
      !facts.containersFeature && {
        summary: `The Containers feature is off on ${name}. Configuring it adds the feature, and reboots`,
        fix: node
          ? pluginCommand('reconfigure', name, '--clean')
          : pluginCommand('configure', name, ...(entry?.username ? ['--username', entry.username] : [])),
      },
  }),
  'host/runtime-conflict': check({
    severity: 'error',
    description: "The host has a containerd that is not the operator's, or lacks the Docker that it needs",
    needs: ['operator'],
    preflight: 'blocks',
    eachProbe: ({ name, facts }, { operator }) => {
      if (!operator.release) return unknownRelease;
      if (!operator.contract.containerd)
        return (
          !serviceOn(facts, 'docker') && {
            summary: `${name} has no Docker, which this operator needs`,
            fix: 'Install Docker, in the image for a Machine.',
          }
        );
      const command = serviceOn(facts, 'containerd')?.command;
      return (
        command !== undefined &&
        !command.toLowerCase().replace(/\\+/g, '\\').includes(folders.containerd.toLowerCase()) && {
          summary: `${name} has a containerd service that is not the operator's`,
          evidence: [command],
          fix: 'Uninstall it: the operator brings its own.',
        }
      );
    },
  }),
  'host/multiple-nics': check({
    severity: 'warning',
    description: 'The host has more than one default route',
    preflight: 'blocks',
    eachProbe: ({ name, probe: { routes } }) => {
      if (!routes) return unanswered('its routes');
      return (
        routes.defaults > 1 && {
          summary: `${name} has default routes on ${routes.defaults} adapters, which the operator does not support`,
          fix: 'Leave one adapter with a default route.',
        }
      );
    },
  }),
  'host/static-ip': check({
    severity: 'warning',
    description: 'Windows Server 2019 has a static address, and HNS is not set up for one',
    preflight: 'blocks',
    eachProbe: ({ name, facts, probe: { staticAddress, hnsAllowsStatic } }) => {
      if (facts.build !== server2019) return undefined;
      if (staticAddress === null) return unanswered('its addresses');
      return (
        staticAddress &&
        !hnsAllowsStatic && {
          summary: `${name} has a static address, which Windows Server 2019 loses when the overlay comes up`,
          fix: `On ${name}, set the DWORD DeviceLessNicDisabled to 1 under HKLM:\\SYSTEM\\CurrentControlSet\\Services\\hns\\State, as the script from ${pluginCommand('prepare')} does.`,
        }
      );
    },
  }),
  'host/vmtools-excludes-nics': check({
    severity: 'error',
    description: 'VMware Tools leaves vEthernet adapters out of the addresses that it reports',
    // The node joins, and then loses its Machine's address. That is bad, but no worse than having no node.
    preflight: 'warns',
    remedy: { group: 'host', setting: 'vmware-tools' },
    eachProbe: ({ name, machine, node, probe: { vmToolsExcludesNics } }) =>
      machine &&
      vmToolsExcludesNics === true && {
        summary: `VMware Tools on ${name} leaves out vEthernet adapters, to one of which the overlay moves the host's address`,
        evidence: [vmToolsTemplateAdvice],
        fix: node ? pluginCommand('repair', name) : prepareAdvice({ name }),
      },
  }),
  'host/clock-skew': check({
    severity: 'warning',
    description: "The host's clock is over 2 minutes from the API server's",
    preflight: 'blocks',
    eachProbe: ({ name, report: { clockSkewMs = 0 } }) =>
      Math.abs(clockSkewMs) > 2 * minutes && {
        summary: `The clock of ${name} is ${shortDuration(Math.abs(clockSkewMs))} ${clockSkewMs > 0 ? 'ahead of' : 'behind'} the API server's, so certificates may look invalid`,
        fix: pluginCommand('ssh', name, '--', 'w32tm /resync'),
      },
  }),
  'host/disk-low': check({
    severity: 'warning',
    description: 'C: has too little room for the payload, or is near eviction',
    explains: ['node/pressure'],
    remedy: { group: 'disk' },
    preflight: 'informs',
    eachProbe: ({ name, node, facts: { freeBytes, survey }, probe: { diskBytes }, report: { neededBytes = 0 } }) =>
      (freeBytes < neededBytes || freeBytes < (diskBytes ?? 0) * nearEviction) && {
        summary: `${name} has ${shortBytes(freeBytes)} free on C:`,
        evidence: [
          freeBytes < neededBytes
            ? `The payload needs ${shortBytes(neededBytes)}`
            : 'The kubelet evicts pods when under a tenth is free',
          ...largestFolders(survey).map(
            ({ path, bytes, whole }) => `${path} holds ${whole ? '' : 'at least '}${shortBytes(bytes)}`,
          ),
        ],
        fix: wayToFree(node && name, survey, Math.max(neededBytes, (diskBytes ?? 0) * nearEviction) - freeBytes),
      },
  }),
  'host/reboot-pending': check({
    severity: 'info',
    description: 'Windows is waiting for a reboot',
    preflight: 'informs',
    eachProbe: ({ name, facts }) =>
      facts.rebootPending && {
        summary: `Windows on ${name} is waiting for a reboot`,
        fix: pluginCommand('reboot', name, '--if-pending'),
      },
  }),
};
