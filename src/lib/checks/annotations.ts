import { isByoh } from '../fleet/hosts.ts';
import type { Host, Node, Operator } from '../fleet/model.ts';
import { annotations, labels } from '../fleet/names.ts';
import { deletionReason, versionOf } from '../fleet/standing.ts';
import { pluginCommand } from '../invocation.ts';
import { type Check, infoWhile, minutes, nodeCheck } from './check.ts';
import { isNew } from './machine.ts';

const upgradeTime = 30 * minutes;

function isUpgrading(node: Node, now: number): boolean {
  return node.labels[labels.upgrading] === 'true' && now - (node.upgradingSince ?? 0) < upgradeTime;
}

/** The operator keeps a Node cordoned while it configures it. */
export function isBeingConfigured(host: Host & { node: Node }, now: number): boolean {
  const { node } = host;
  return (
    isUpgrading(node, now) ||
    (versionOf(node) === undefined && isNew(host, now) && (node.unschedulable || now - node.createdAt < minutes))
  );
}

export function missingLabels({ node, source }: Host & { node: Node }): Record<string, string> {
  return {
    ...(node.labels[labels.osId] !== 'Windows' && { [labels.osId]: 'Windows' }),
    ...(!(labels.worker in node.labels) && { [labels.worker]: '' }),
    ...(source === 'byoh' && !isByoh(node) && { [labels.byoh]: 'true' }),
  };
}

export function needsUsername({ source }: Host, { contract }: Operator): boolean {
  return source === 'byoh' || (source === 'machine' && contract.machineUsername);
}

const repair = ({ name }: Host): string => pluginCommand('repair', name, '--only', 'annotations');

export const annotationChecks: Check[] = [
  nodeCheck('node/key-hash-mismatch', ['operator', 'keyHash'], (host, { operator, keyHash, now }) => {
    const hash = host.node.annotations[annotations.keyHash];
    if (!operator.contract.keyHash || host.source === 'unmanaged' || hash === keyHash) return undefined;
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
      fix:
        hash === ''
          ? 'Leave it: the key or the user data has changed, and the operator is replacing the Machine.'
          : repair(host),
    };
  }),
  nodeCheck(
    'node/version-missing',
    [],
    (host, { now }) =>
      host.source !== 'unmanaged' &&
      versionOf(host.node) === undefined && {
        summary: `Node ${host.name} has no version annotation, so the operator takes it as not configured`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: repair(host),
      },
  ),
  nodeCheck(
    'node/version-outdated',
    ['operator', 'version'],
    (host, { operator, version, now }) =>
      ![undefined, version].includes(versionOf(host.node)) && {
        summary: `Node ${host.name} is at ${versionOf(host.node)}, and the operator is at ${version}`,
        severity: infoWhile(isUpgrading(host.node, now)),
        evidence: deletionReason(host, operator, undefined)
          ? [`This operator does not upgrade: it will delete Machine ${host.machine?.name}`]
          : [],
        fix: pluginCommand('reconfigure', host.name),
      },
  ),
  nodeCheck(
    'node/desired-version-missing',
    ['operator'],
    (host, { operator, now }) =>
      operator.contract.wicd &&
      host.source !== 'unmanaged' &&
      !host.node.annotations[annotations.desiredVersion] && {
        summary: `Node ${host.name} has no desired-version annotation, so WICD does not look after its services`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: repair(host),
      },
  ),
  nodeCheck('node/username-invalid', ['operator', 'key', 'keyHash'], (host, { operator, key, now }) => {
    const missing = !(annotations.username in host.node.annotations);
    return (
      needsUsername(host, operator) &&
      (missing || key.unreadableUsernames.includes(host.name)) && {
        summary: `The username annotation of Node ${host.name} ${missing ? 'is missing' : "does not open with the cluster's key"}, so the operator cannot reboot it or renew its files`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: repair(host),
      }
    );
  }),
  nodeCheck('node/label-missing', [], (host, { now }) => {
    const missing = Object.keys(missingLabels(host));
    return (
      host.source !== 'unmanaged' &&
      missing.length > 0 && {
        summary: `Node ${host.name} lacks the label ${missing.join(' and ')}`,
        severity: infoWhile(isBeingConfigured(host, now)),
        fix: repair(host),
      }
    );
  }),
  nodeCheck('node/upgrade-stuck', ['version'], (host, { version, now }) => {
    const { node, name } = host;
    const finished = versionOf(node) === version && !node.unschedulable;
    return (
      node.labels[labels.upgrading] === 'true' &&
      (finished || !isUpgrading(node, now)) && {
        summary: `Node ${name} is labelled as upgrading, but ${finished ? 'has finished' : 'has stalled'}. No other node can be upgraded meanwhile`,
        fix: finished ? repair(host) : pluginCommand('reconfigure', name),
      }
    );
  }),
];
