import { internalIp, isReady, readyCondition } from '../../fleet/model/hosts.ts';
import { whyKeptCordoned } from '../../fleet/model/kept-cordon.ts';
import { annotations, cloudTaint, labels } from '../../fleet/model/names.ts';
import {
  deletionReason,
  isManaged,
  isOutdated,
  missingLabels,
  needsUsername,
  versionOf,
} from '../../fleet/model/node-state.ts';
import type { Csr, Host, Node, Platform } from '../../fleet/model/objects.ts';
import { servicesPrefix } from '../../fleet/operator/describe.ts';
import { kubeletSkew } from '../../fleet/rules/kubelet-skew.ts';
import { awaitedCsrsOf, csrKind, isBootstrapRequest } from '../../fleet/rules/signers.ts';
import { certificateCommand, clientCommand, pluginCommand } from '../../invocation.ts';
import { ago, check, infoWhile, minutes, sentence } from '../check.ts';
import { isBeingConfigured, isUpgrading } from '../grace-periods.ts';
import { unknownRelease } from '../unknown-release.ts';
import { runsServer2019 } from './network.ts';

const repair = ({ name }: Host): string => pluginCommand('repair', name, '--only', 'annotations');

/** What a kubelet's own words for not being Ready mean, and the command of this plugin that mends it. */
const notReadyReasons = [
  [
    /container runtime is down|container runtime status check may not/,
    'its container runtime does not answer',
    'diagnose',
  ],
  [/PLEG is not healthy/, 'its container runtime is too slow to list the containers', 'reboot'],
  [
    /cni (plugin not initialized|config uninitialized)|NetworkPluginNotReady/,
    'it has no CNI configuration',
    'diagnose',
  ],
] as const;

/** How each platform's cloud controller manager finds the instance of a new Node. */
const instanceMatches: Partial<Record<Platform, string>> = {
  AWS: "Give the Node its instance's private DNS name, which the kubelet reads from the metadata service",
  GCP: 'Give the host the name of its instance',
  VSphere: "Make VMware Tools run in the VM and report the Node's name and address",
  Nutanix: "Give the host the name of its VM, and have Prism Central show the VM's address",
};

/** The operator's known issues that make a kubelet fall silent, and that only the host itself can confirm. */
function knownSilences({ node, source }: Host & { node: Node }, platform?: Platform): string[] {
  if (source === 'byoh' && runsServer2019(node) && versionOf(node)?.startsWith('10.19.'))
    return ['A BYOH host with Windows Server 2019 can do this after the upgrade to 10.19, and a reboot mends it'];
  return platform === 'AWS'
    ? ['If it was rebooted, it may have lost its route to the EC2 metadata service, as one with an old EC2Launch does']
    : [];
}

/** `repair` approves only what the operator's rules allow, and only for a Node. */
function wayToDecide({ name, node }: Host, pending: readonly Csr[]): string {
  if (!node) return pluginCommand('configure', name);
  const last = pending.at(-1);
  if (!last?.refusal) return pluginCommand('repair', name, '--only', 'csrs');
  if (isBootstrapRequest(last) && !isReady(node)) return pluginCommand('repair', name, '--only', 'certificate');
  const deny = certificateCommand('deny', ...pending.slice(-20).map((csr) => csr.name));
  return `Run ${certificateCommand('approve', last.name)} only if you know that the request is the host's own. Otherwise: ${deny}`;
}

export const nodeChecks = {
  'node/client-certificate-expired': check({
    severity: 'error',
    description: 'The Node is not Ready, and its kubelet asks for a first client certificate again',
    needs: ['csrs'],
    optional: ['reports'],
    causes: ['host/certificate-expired'],
    remedy: { group: 'certificate' },
    eachNode: (host, { csrs, reports, now }) => {
      const { node, name } = host;
      if (isReady(node) || isBeingConfigured(host, now)) return undefined;
      // A kubelet waits only for its last request.
      const [last] = csrs
        .filter((csr) => csr.claimedNode === name && isBootstrapRequest(csr) && csr.createdAt > node.createdAt)
        .sort((a, b) => b.createdAt - a.createdAt);
      // `repair` approves only if it sees an expired one on the host, and host/certificate-expired is then the cause.
      const isVisited = reports?.[name] !== undefined;
      return (
        last?.state === 'pending' && {
          summary: `The kubelet's client certificate on ${name} has expired or is lost, and its request ${last.name} for a new one waits for approval`,
          evidence: [
            `The bootstrapper filed ${last.name} ${ago(last.createdAt, now)}. Nothing approves that for a Node that exists`,
            ...(isVisited
              ? [
                  `Approval gives whoever asked this node's identity. First check that the host is on, and that the subject is system:node:${name}: ${clientCommand('describe', 'csr', last.name)}`,
                ]
              : []),
          ],
          fix: isVisited
            ? certificateCommand('approve', last.name)
            : pluginCommand('repair', name, '--only', 'certificate'),
        }
      );
    },
  }),
  'node/key-hash-mismatch': check({
    severity: 'error',
    description: "pub-key-hash is missing, empty or not that of the cluster's key",
    needs: ['operator', 'keyHash'],
    remedy: { group: 'annotations', writes: ['hash'] },
    expectedDuringChange: false,
    eachNode: (host, { operator, keyHash, now }) => {
      const hash = host.node.annotations[annotations.keyHash];
      if (!isManaged(host) || hash === keyHash) return undefined;
      // Only a release that heeds the hash writes one.
      if (!operator.release && hash === undefined) return unknownRelease;
      if (operator.release && !operator.contract.keyHash) return undefined;
      const fate =
        host.machine && (versionOf(host.node) === undefined ? 'once the Node has a version' : 'when it next looks');
      const fault =
        hash === undefined
          ? 'no pub-key-hash'
          : hash === ''
            ? 'an empty pub-key-hash'
            : 'the pub-key-hash of another key';
      return {
        summary: `${fate ? `The operator will delete Machine ${host.machine?.name} ${fate}: ` : ''}Node ${host.name} has ${fault}`,
        severity: infoWhile(hash === undefined && isBeingConfigured(host, now)),
        evidence: hash ? [`It has ${hash}`, `The cluster's key has ${keyHash}`] : [],
        fix: repair(host),
      };
    },
  }),
  'node/not-ready': check({
    severity: 'error',
    description: 'The Node is not Ready',
    causes: [
      'payload/file-locked',
      'service/start-failed',
      'host/certificate-expired',
      'node/client-certificate-expired',
      'node/duplicate-address',
      'network/api-unreachable',
      'network/metadata-route',
      'network/vxlan-unsupported',
      'service/stopped',
      'service/missing',
      'service/known-error',
      'ssh/unreachable',
      'operator/known-error',
    ],
    optional: ['infrastructure'],
    eachNode: (host, { infrastructure, now }) => {
      const { status = 'not reported', reason, message, since } = readyCondition(host.node) ?? {};
      const [, meaning, command = 'diagnose'] = notReadyReasons.find(([words]) => words.test(message ?? '')) ?? [];
      return (
        !isReady(host.node) && {
          summary: `Node ${host.name} is not Ready${meaning ? `: ${meaning}` : ''}`,
          severity: infoWhile(isBeingConfigured(host, now)),
          evidence: [
            `Ready became ${status} ${ago(since, now)}`,
            ...(reason ? [[reason, message].filter(Boolean).join(': ')] : []),
            ...(status === 'Unknown' ? knownSilences(host, infrastructure?.platform) : []),
          ],
          fix: pluginCommand(command, host.name),
        }
      );
    },
  }),
  'node/version-missing': check({
    severity: 'error',
    description: 'The Node has no version annotation',
    causes: [
      'machine/no-internal-ip',
      'payload/file-locked',
      'network/overlay-renamed',
      'network/vxlan-unsupported',
      'service/start-failed',
      'operator/known-error',
      'service/known-error',
      'node/services-config-missing',
      'node/cloud-taint',
      'operator/reconcile-error',
    ],
    remedy: { group: 'annotations', writes: ['hash', 'version'] },
    eachNode: (host, { now }) =>
      isManaged(host) &&
      versionOf(host.node) === undefined && {
        summary: `Node ${host.name} has no version annotation, so the operator takes it as not configured`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: repair(host),
      },
  }),
  'node/version-outdated': check({
    severity: 'warning',
    description: "The Node's version is not the operator's",
    needs: ['operator', 'version'],
    causes: ['payload/file-locked', 'node/services-config-missing', 'workload/drain-blocked'],
    eachNode: (host, { operator, version, now }) =>
      !host.clusterApiMachine &&
      isOutdated(host.node, version) && {
        summary: `Node ${host.name} is at ${versionOf(host.node)}, and the operator is at ${version}`,
        severity: infoWhile(isUpgrading(host.node, now)),
        evidence: deletionReason(host, operator, undefined)
          ? [`This operator does not upgrade: it will delete Machine ${host.machine?.name}`]
          : [],
        fix: pluginCommand('reconfigure', host.name),
      },
  }),
  'node/desired-version-missing': check({
    severity: 'warning',
    description: 'The Node has no desired-version, so WICD is idle',
    needs: ['operator'],
    causes: ['node/version-missing'],
    remedy: { group: 'annotations', writes: ['hash', 'version'] },
    eachNode: (host, { operator, now }) => {
      if (!isManaged(host) || host.node.annotations[annotations.desiredVersion]) return undefined;
      if (!operator.release) return unknownRelease;
      return (
        operator.contract.wicd && {
          summary: `Node ${host.name} has no desired-version annotation, so WICD does not look after its services`,
          severity: infoWhile(isBeingConfigured(host, now)),
          fix: repair(host),
        }
      );
    },
  }),
  'node/services-config-missing': check({
    severity: 'error',
    description: "No services ConfigMap exists for the Node's desired-version",
    needs: ['operator'],
    causes: ['operator/not-ready'],
    eachNode: (host, { operator: { servicesVersions = [], version, ready, unsaved }, now }) => {
      if (unsaved?.configMaps) return { unknown: 'the files have no ConfigMaps of the operator' };
      const desired = host.node.annotations[annotations.desiredVersion];
      if (!desired || servicesVersions.includes(desired) || !isManaged(host)) return undefined;
      // A running operator makes its own again at once, and an outdated Node gets the new one with its upgrade.
      if (desired === version ? ready : desired === versionOf(host.node)) return undefined;
      return {
        summary: `Node ${host.name} is to be at ${desired}, and WICD cannot do that: there is no ConfigMap ${servicesPrefix}${desired}`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix:
          desired === version
            ? 'Get the operator running: it makes the ConfigMap again.'
            : pluginCommand('reconfigure', host.name),
      };
    },
  }),
  'node/username-invalid': check({
    severity: 'warning',
    description: 'The username annotation is missing or cannot be decrypted',
    needs: ['operator', 'key', 'keyHash'],
    causes: ['node/key-hash-mismatch'],
    remedy: { group: 'annotations', writes: ['username'] },
    eachNode: (host, { operator, key, now }) => {
      const missing = !(annotations.username in host.node.annotations);
      if (missing && host.machine && !operator.release) return unknownRelease;
      return (
        needsUsername(host, operator) &&
        (missing || key.unreadableUsernames.includes(host.name)) && {
          summary: `The username annotation of Node ${host.name} ${missing ? 'is missing' : "does not open with the cluster's key"}, so the operator cannot reboot it or renew its files`,
          severity: infoWhile(isBeingConfigured(host, now)),
          fix: repair(host),
        }
      );
    },
  }),
  'node/label-missing': check({
    severity: 'warning',
    description: 'The Node lacks the os_id, worker or byoh label',
    remedy: { group: 'annotations', writes: ['labels'] },
    eachNode: (host, { now }) => {
      const missing = Object.keys(missingLabels(host));
      return (
        isManaged(host) &&
        missing.length > 0 && {
          summary: `Node ${host.name} lacks the label ${missing.join(' and ')}`,
          severity: infoWhile(isBeingConfigured(host, now)),
          fix: repair(host),
        }
      );
    },
  }),
  'node/cloud-taint': check({
    severity: 'warning',
    description: "The Node still has the cloud provider's taint",
    optional: ['operator', 'infrastructure'],
    remedy: { group: 'annotations', writes: ['version'] },
    eachNode: (host, { operator, infrastructure, now }) => {
      const { node, name } = host;
      if (!node.cloudTainted) return undefined;
      const summary = `Node ${name} takes no pods: it still has the taint ${cloudTaint}`;
      const severity = infoWhile(isBeingConfigured(host, now));
      const byHand = 'Lifting the taint by hand would leave the Node without its provider ID and its zone';
      if (infrastructure?.platform !== 'Azure') {
        const match = instanceMatches[infrastructure?.platform ?? ''] ?? 'Make the cloud provider find its instance';
        return {
          summary: `${summary}, because the cloud controller manager has not initialized it`,
          // That takes seconds, and does not wait for the operator.
          severity: infoWhile(now - node.createdAt < 10 * minutes),
          evidence: [byHand],
          fix: `${match}; the pods in openshift-cloud-controller-manager log why it is not found.`,
        };
      }
      // On Azure it is lifted last, by the operator or by a service on the node.
      if (versionOf(node) === undefined) return undefined;
      if (!operator?.release) return unknownRelease;
      if (operator.contract.liftsAzureTaint) return { summary, severity, fix: repair(host) };
      return {
        summary: `${summary}, because its service cloud-node-manager has not initialized it`,
        severity,
        evidence: [byHand],
        fix: pluginCommand('restart', name, 'cloud-node-manager'),
      };
    },
  }),
  'node/network-unavailable': check({
    severity: 'error',
    description: 'The Node has the condition NetworkUnavailable',
    causes: ['network/subnet-missing', 'network/overlay-not-up', 'node/cloud-taint'],
    eachNode: (host, { now }) => {
      const found = host.node.conditions.find(({ type, status }) => type === 'NetworkUnavailable' && status === 'True');
      return (
        found && {
          summary: `Node ${host.name} takes no pods: its network is marked as unavailable`,
          severity: infoWhile(isBeingConfigured(host, now)),
          evidence: [`It was marked ${ago(found.since, now)}`, ...(found.message ? [found.message] : [])],
          fix: 'Get the control plane pods in openshift-ovn-kubernetes running: they clear the condition once the Node has its subnet.',
        }
      );
    },
  }),
  'node/duplicate-address': check({
    severity: 'warning',
    description: 'Two Nodes have one internal address',
    inCluster: ({ hosts }) => {
      const byAddress = new Map<string, Host[]>();
      for (const host of hosts) {
        const address = host.node && !host.machine?.deletedAt ? internalIp(host.node.addresses) : undefined;
        if (address) byAddress.set(address, [...(byAddress.get(address) ?? []), host]);
      }
      return [...byAddress].flatMap(([address, sharing]) => {
        if (sharing.length < 2) return [];
        const down = sharing.filter(({ node }) => node && !isReady(node));
        const summary = `Nodes ${sharing.map(({ name }) => name).join(' and ')} both have the address ${address}`;
        return (down.length > 0 ? down : sharing).map((host) => ({
          host,
          summary,
          fix:
            down.length > 0 && !host.machine
              ? `If ${host.name} is the old name of a host that was renamed or replaced, delete that Node; otherwise give the host its own address.`
              : 'Give each host its own address: a clone may have kept a static one, or DHCP may have given out a lease twice.',
        }));
      });
    },
  }),
  'node/address-mismatch': check({
    severity: 'warning',
    description: "None of the Node's internal addresses is its Machine's",
    needs: ['machines'],
    eachNode: ({ name, node, machine }) => {
      const [own, expected] = [internalIp(node.addresses), internalIp(machine?.addresses ?? [])];
      const isShared = node.addresses.some(
        ({ type, address }) => type === 'InternalIP' && machine?.addresses.some((each) => each.address === address),
      );
      if (!own || !expected || isShared) return undefined;
      return {
        summary: `Node ${name} has registered as ${own}, and its Machine's address is ${expected}`,
        evidence: [
          "The kubelet may have taken the address of another network adapter, or the host's address has changed",
          "The API server uses the Node's address for logs and exec, and the overlay for pods' traffic",
        ],
        fix: `Leave ${name} one network adapter, with the address ${expected}, and then run: ${pluginCommand('restart', name)}`,
      };
    },
  }),
  'node/kubelet-skew': check({
    severity: 'error',
    description: "The kubelet's version is outside Kubernetes' skew policy",
    needs: ['apiVersion'],
    eachNode: ({ node, name }, { apiVersion }) => {
      const skew = kubeletSkew(node.kubeletVersion ?? '', apiVersion);
      return (
        skew?.unsupported && { summary: `On ${name}, ${skew.description}`, fix: pluginCommand('reconfigure', name) }
      );
    },
  }),
  'node/cordoned': check({
    severity: 'info',
    description: 'The Node is unschedulable',
    eachNode: ({ node, name }, { now }) => {
      const reason = whyKeptCordoned(node);
      const fix = pluginCommand('uncordon', name);
      if (reason !== undefined)
        return {
          summary: `Node ${name} is cordoned, because its maintenance did not succeed`,
          severity: 'warning',
          evidence: [sentence(reason)],
          fix: `Mend the cause and run maintain again, which uncordons it. To give it pods as it is: ${fix}`,
        };
      return (
        node.unschedulable && {
          summary: `Node ${name} is cordoned`,
          evidence: node.cordonedBy ? [`${node.cordonedBy} cordoned it ${ago(node.cordonedAt, now)}`] : [],
          fix,
        }
      );
    },
  }),
  'node/upgrade-stuck': check({
    severity: 'warning',
    description: 'The upgrading label is on a finished or stalled Node, and blocks all other upgrades',
    needs: ['version'],
    optional: ['upgrade'],
    causes: ['payload/file-locked', 'operator/known-error', 'workload/drain-blocked', 'operator/not-ready'],
    remedy: { group: 'annotations', writes: ['upgrading'] },
    eachNode: (host, { version, upgrade, now }) => {
      const { node, name } = host;
      const finished = versionOf(node) === version && !node.unschedulable;
      return (
        node.labels[labels.upgrading] === 'true' &&
        (finished || !isUpgrading(node, now)) && {
          summary: `Node ${name} is labelled as upgrading, but ${finished ? 'has finished' : 'has stalled'}. No other node can be upgraded meanwhile`,
          severity: upgrade && 'error',
          fix: finished ? repair(host) : pluginCommand('reconfigure', name),
        }
      );
    },
  }),
  'node/reboot-pending': check({
    severity: 'warning',
    description: 'reboot-required has stayed for 20 minutes',
    causes: ['operator/not-ready', 'node/username-invalid', 'workload/drain-blocked'],
    eachNode: ({ node, name }, { now }) =>
      annotations.rebootRequired in node.annotations && {
        summary: `Node ${name} is waiting for the operator to reboot it`,
        severity: infoWhile(now - (node.rebootRequiredSince ?? 0) < 20 * minutes),
        evidence: [`WICD asked for it ${ago(node.rebootRequiredSince, now)}`],
        fix: pluginCommand('reboot', name),
      },
  }),
  'node/pressure': check({
    severity: 'warning',
    description: 'The Node is short of disk, memory or process ids',
    eachNode: ({ node, name }) => {
      const pressures = node.conditions.filter(({ type, status }) => type.endsWith('Pressure') && status === 'True');
      return (
        pressures.length > 0 && {
          summary: `Node ${name} has ${pressures.map(({ type }) => type).join(' and ')}`,
          evidence: pressures.flatMap(({ message }) => message ?? []),
          fix: pressures.every(({ type }) => type === 'DiskPressure')
            ? pluginCommand('repair', name, '--only', 'disk')
            : `Give the pods on ${name} limits, or move some to other nodes. To see what each asks for: ${clientCommand('describe', 'node', name)}`,
        }
      );
    },
  }),
  'node/csr-pending': check({
    severity: 'warning',
    description: "A certificate request of the host's waits for approval",
    needs: ['csrs'],
    causes: ['host/certificate-expired', 'node/client-certificate-expired', 'machine/no-internal-ip'],
    remedy: { group: 'csrs' },
    eachHost: (host, { csrs, now }) => {
      const pending = awaitedCsrsOf(host, csrs);
      return (
        pending.length > 0 && {
          summary: `${host.name} waits for a certificate${pending.every(isBootstrapRequest) ? '' : '. Without its serving one, logs and exec fail with a TLS error'}`,
          severity: infoWhile(pending.every(({ createdAt }) => now - createdAt < 2 * minutes)),
          evidence: pending
            .slice(-5)
            .map(
              (csr) =>
                `${csr.name} (${csrKind(csr)}) was filed ${ago(csr.createdAt, now)}${csr.refusal ? `, and the operator's rules refuse it: ${csr.refusal}` : ''}`,
            ),
          fix: wayToDecide(host, pending),
        }
      );
    },
  }),
  'node/unmanaged': check({
    severity: 'info',
    description: 'The Node has neither a Machine nor an entry',
    needs: ['entries'],
    eachNode: ({ source, name }) =>
      source === 'unmanaged' && {
        summary: `Node ${name} has neither a Machine nor an entry, so the operator does not manage it`,
      },
  }),
};
