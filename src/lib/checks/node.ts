import { isReady, readyCondition } from '../fleet/hosts.ts';
import { kubeletSkew } from '../fleet/kubelet-skew.ts';
import type { Csr, Host } from '../fleet/model.ts';
import { annotations, cloudTaint } from '../fleet/names.ts';
import { csrKind } from '../fleet/signers.ts';
import { pluginCommand } from '../invocation.ts';
import { isBeingConfigured } from './annotations.ts';
import { ago, type Check, hostCheck, infoWhile, minutes, nodeCheck } from './check.ts';

/** The pending requests that claim to be the host's. The claim is not verified. */
export function pendingCsrsOf({ node, machine }: Host, csrs: readonly Csr[]): Csr[] {
  const names = node
    ? [node.name]
    : [machine?.name, ...(machine?.addresses.map(({ address }) => address.toLowerCase()) ?? [])];
  return csrs.filter(
    (csr) => csr.state === 'pending' && csr.claimedNode && names.includes(csr.claimedNode) && csrKind(csr),
  );
}

export const nodeChecks: Check[] = [
  nodeCheck('node/not-ready', [], (host, { now }) => {
    const { status = 'not reported', reason, message, since } = readyCondition(host.node) ?? {};
    return (
      !isReady(host.node) && {
        summary: `Node ${host.name} is not Ready`,
        severity: infoWhile(isBeingConfigured(host, now)),
        evidence: [
          `Ready became ${status} ${ago(since, now)}`,
          ...(reason ? [[reason, message].filter(Boolean).join(': ')] : []),
        ],
        fix: pluginCommand('diagnose', host.name),
      }
    );
  }),
  nodeCheck(
    'node/cloud-taint',
    ['operator', 'infrastructure'],
    (host, { operator, infrastructure, now }) =>
      infrastructure.platform === 'Azure' &&
      operator.contract.liftsAzureTaint &&
      host.node.cloudTainted &&
      annotations.version in host.node.annotations && {
        summary: `Node ${host.name} takes no pods: it still has the taint ${cloudTaint}`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: pluginCommand('repair', host.name, '--only', 'annotations'),
      },
  ),
  nodeCheck('node/kubelet-skew', ['apiVersion'], ({ node, name }, { apiVersion }) => {
    const skew = kubeletSkew(node.kubeletVersion ?? '', apiVersion);
    return skew?.unsupported && { summary: `On ${name}, ${skew.description}`, fix: pluginCommand('reconfigure', name) };
  }),
  nodeCheck(
    'node/cordoned',
    [],
    ({ node, name }, { now }) =>
      node.unschedulable && {
        summary: `Node ${name} is cordoned`,
        evidence: node.cordonedBy ? [`${node.cordonedBy} cordoned it ${ago(node.cordonedAt, now)}`] : [],
        fix: pluginCommand('uncordon', name),
      },
  ),
  nodeCheck(
    'node/reboot-pending',
    [],
    ({ node, name }, { now }) =>
      annotations.rebootRequired in node.annotations && {
        summary: `Node ${name} is waiting for the operator to reboot it`,
        severity: infoWhile(now - (node.rebootRequiredSince ?? 0) < 20 * minutes),
        evidence: [`WICD asked for it ${ago(node.rebootRequiredSince, now)}`],
        fix: pluginCommand('reboot', name),
      },
  ),
  nodeCheck('node/pressure', [], ({ node, name }) => {
    const pressures = node.conditions.filter(({ type, status }) => type.endsWith('Pressure') && status === 'True');
    return (
      pressures.length > 0 && {
        summary: `Node ${name} has ${pressures.map(({ type }) => type).join(' and ')}`,
        evidence: pressures.flatMap(({ message }) => message ?? []),
        fix: 'Free what is short, or move pods to other nodes.',
      }
    );
  }),
  hostCheck('node/csr-pending', ['csrs'], (host, { csrs, now }) => {
    const pending = pendingCsrsOf(host, csrs);
    return (
      pending.length > 0 && {
        summary: `${host.name} waits for a certificate. Without its serving one, logs and exec fail with a TLS error`,
        severity: infoWhile(pending.every(({ createdAt }) => now - createdAt < 2 * minutes)),
        evidence: pending.slice(-5).map((csr) => `${csr.name} (${csrKind(csr)}) was filed ${ago(csr.createdAt, now)}`),
        fix: pluginCommand('repair', host.name, '--only', 'csrs'),
      }
    );
  }),
  nodeCheck(
    'node/unmanaged',
    ['entries'],
    ({ source, name }) =>
      source === 'unmanaged' && {
        summary: `Node ${name} has neither a Machine nor an entry, so the operator does not manage it`,
      },
  ),
];
