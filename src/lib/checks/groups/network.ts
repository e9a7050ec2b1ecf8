import { missingFromHns, staleInHns } from '../../fleet/drift/hns.ts';
import { subnetOf } from '../../fleet/model/hosts.ts';
import { annotations } from '../../fleet/model/names.ts';
import type { Node } from '../../fleet/model/objects.ts';
import { networksOf, overlayNames } from '../../fleet/operator/overlay-names.ts';
import { prepareAdvice } from '../../fleet/rules/ssh-repair.ts';
import { server2019 } from '../../fleet/operator/windows-builds.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { check, infoWhile, unanswered } from '../check.ts';
import { isBeingConfigured } from '../grace-periods.ts';
import { serverOf, settingsOf } from '../provider-mistakes.ts';
import { hasCustomPort } from './cluster.ts';

/** A Node that was pasted from a table may have only the name of its Windows. */
export function runsServer2019({ kernelVersion, osImage = '' }: Node): boolean {
  return kernelVersion ? kernelVersion.split('.')[2] === String(server2019) : osImage.includes('Server 2019');
}

const vxlanUnsupported = (name: string): { summary: string; fix: string } => ({
  summary: `${name} runs Windows Server 2019, which cannot use the cluster's custom VXLAN port`,
  fix: 'Use Windows Server 2022 or later.',
});

const overlayWait = /waiting for \S+gateway-mac node annotation|waiting for OVN (?:overlay )?HNS networks/;
const noHybridNetwork = ['cluster/network-type', 'cluster/hybrid-overlay-missing'] as const;
/** What shows on a host that never gets as far as a working overlay. */
const neverJoins = [
  'network/overlay-not-up',
  'network/hns-missing',
  'node/version-missing',
  'node/configure-loop',
  'node/rejoin-loop',
  'operator/reconcile-error',
  'machine/no-node',
  'byoh/no-node',
] as const;
const overlayCauses = [
  'network/subnet-missing',
  'network/overlay-renamed',
  'payload/file-locked',
  'service/stopped',
  'service/missing',
] as const;

export const networkChecks = {
  'network/subnet-missing': check({
    severity: 'error',
    description: 'OVN has given the Node no subnet',
    explains: ['node/not-ready', 'node/version-missing', 'operator/reconcile-error'],
    hiddenBy: noHybridNetwork,
    eachNode: (host, { now }) =>
      subnetOf(host.node) === undefined && {
        summary: `OVN has given Node ${host.name} no subnet`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: `The hybrid network may be full. If it is not, the control plane pods in openshift-ovn-kubernetes log why: ${clientCommand('get', 'pods', '-n', 'openshift-ovn-kubernetes')}`,
      },
  }),
  'network/overlay-not-up': check({
    severity: 'error',
    description: 'The overlay has not set its gateway annotation',
    causes: overlayCauses,
    hiddenBy: noHybridNetwork,
    eachNode: (host, { now }) =>
      !host.node.annotations[annotations.gatewayMac] && {
        summary: `The overlay has not come up on ${host.name}`,
        severity: infoWhile(isBeingConfigured(host, now)),
        evidence: [`Its Node has no ${annotations.gatewayMac}`],
        fix: pluginCommand('restart', host.name),
      },
  }),
  'network/hns-missing': check({
    severity: 'error',
    description: 'An HNS network of the overlay, or VIPEndpoint, is absent',
    causes: overlayCauses,
    hiddenBy: noHybridNetwork,
    remedy: { group: 'network' },
    eachProbe: ({ node, name, probe: { hns } }) => {
      if (!node) return undefined;
      if (!hns) return unanswered('its HNS networks');
      const missing = missingFromHns(hns);
      return (
        missing.length > 0 && {
          summary: `HNS on ${name} lacks ${missing.join(' and ')}`,
          fix: pluginCommand('repair', name, '--only', 'network'),
        }
      );
    },
  }),
  'network/hns-stale': check({
    severity: 'error',
    description: "The overlay's HNS network has another address or subnet than the Node",
    explains: ['network/cni-config', 'workload/sandbox-failed'],
    remedy: { group: 'network' },
    eachProbe: ({ node, name, probe: { hns } }) => {
      if (!node) return undefined;
      if (!hns?.bindings) return unanswered('the addresses of its HNS networks');
      const evidence = staleInHns(hns, node);
      return (
        evidence.length > 0 && {
          summary: `The overlay's HNS network on ${name} is stale, so its pods are cut off from the cluster`,
          evidence,
          fix: pluginCommand('repair', name, '--only', 'network'),
        }
      );
    },
  }),
  'network/overlay-renamed': check({
    severity: 'error',
    description: "The overlay's old and new names are mixed",
    explains: ['node/configure-loop', 'network/cni-config', 'network/load-balancer-missing'],
    eachProbe: ({ name, report, probe }) => {
      const obsolete = overlayNames.filter(({ service }) => report.services?.obsolete.includes(service));
      const present = overlayNames.filter((names) =>
        networksOf(names).some((each) => probe.hns?.networks.includes(each)),
      );
      return (
        (obsolete.length > 0 || present.length > 1) && {
          summary: `${name} has the overlay under a name that the payload no longer uses`,
          evidence: [
            ...obsolete.map(({ service }) => `It has the service ${service}`),
            ...present.map(({ network }) => `It has the HNS network ${network}`),
          ],
          fix: pluginCommand('reconfigure', name),
        }
      );
    },
  }),
  'network/vxlan-unsupported': check({
    severity: 'error',
    description: 'Windows Server 2019 with a custom VXLAN port',
    needs: ['hybridOverlay'],
    optional: ['log', 'machineSets'],
    explains: [...neverJoins, 'metrics/endpoints-stale'],
    preflight: 'blocks',
    // Saved files may have nothing that tells which Windows it is.
    inCluster: ({ hybridOverlay, hosts, log = [], machineSets = [] }) =>
      hasCustomPort(hybridOverlay) &&
      hosts.every(({ node }) => !node) &&
      [...machineSets, ...hosts.flatMap(({ machine }) => machine ?? [])].every((each) => !serverOf(settingsOf(each))) &&
      overlayWait.test(log.findLast(({ message }) => message === 'Reconciler error')?.error ?? '') && {
        ...vxlanUnsupported('The host whose overlay never comes up probably'),
        severity: 'warning',
        evidence: [`The port is ${hybridOverlay.vxlanPort}, and no Node tells which Windows the host has`],
      },
    eachNode: ({ node, name }, { hybridOverlay }) =>
      hasCustomPort(hybridOverlay) && runsServer2019(node) && vxlanUnsupported(name),
    eachProbe: ({ facts, name }, { hybridOverlay }) =>
      hasCustomPort(hybridOverlay) && facts.build === server2019 && vxlanUnsupported(name),
  }),
  'network/api-unreachable': check({
    severity: 'error',
    description: "The host cannot resolve or reach the cluster's internal API address",
    needs: ['infrastructure'],
    explains: [...neverJoins, 'service/start-failed'],
    preflight: 'blocks',
    eachProbe: ({ name, probe: { api } }, { infrastructure }) => {
      if (!api) return unanswered('a test of the connection');
      return (
        !api.connects && {
          summary: `${name} cannot ${api.resolves ? 'connect to' : 'resolve'} ${infrastructure.internalApiUrl}`,
          fix: api.resolves
            ? 'Open that port from the host to the load balancer.'
            : "Give the host a DNS server that knows the cluster's names.",
        }
      );
    },
  }),
  'network/firewall': check({
    severity: 'warning',
    description: 'No firewall rule lets in port 10250 or 9182',
    remedy: { group: 'host', setting: 'firewall' },
    preflight: 'blocks',
    eachProbe: ({ name, node, probe: { closedPorts } }) => {
      if (!closedPorts) return unanswered('its firewall rules');
      return (
        closedPorts.length > 0 && {
          summary: `The firewall of ${name} has no rule that lets in port ${closedPorts.join(' or ')}`,
          evidence: ['Logs and exec need 10250, and metrics need 9182'],
          fix: node ? pluginCommand('repair', name, '--only', 'network/firewall') : prepareAdvice({ name }),
        }
      );
    },
  }),
  'network/metadata-route': check({
    severity: 'error',
    description: 'An AWS host has no route to the metadata service',
    needs: ['infrastructure'],
    explains: ['node/not-ready', 'machine/no-node', 'byoh/no-node'],
    remedy: { group: 'host', setting: 'metadata-route' },
    preflight: 'blocks',
    eachProbe: ({ name, node, probe: { routes } }, { infrastructure }) => {
      if (infrastructure.platform !== 'AWS') return undefined;
      if (!routes) return unanswered('its routes');
      return (
        !routes.metadata && {
          summary: `${name} has no route to the metadata service, so its kubelet cannot learn its name`,
          evidence: ['EC2Launch 2.0.2107 or later adds it at each boot'],
          fix: node ? pluginCommand('repair', name) : prepareAdvice({ name }),
        }
      );
    },
  }),
};
