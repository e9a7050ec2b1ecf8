import { keyHolder } from '../../fleet/keys/rotation.ts';
import { describeUndo, finishingCommand, leaseName, type Undo } from '../../fleet/model/host-lease.ts';
import { operatorName } from '../../fleet/model/names.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { parsePause } from '../../fleet/model/pause.ts';
import { describeRelay } from '../../fleet/model/relay.ts';
import { newestKnownRelease } from '../../fleet/operator/contract.ts';
import { openShiftFor } from '../../fleet/operator/series.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { ago, check, type Given, infoWhile, sentence, type Verdict } from '../check.ts';
import { unknownRelease } from '../unknown-release.ts';

/** The operator, or a person, may have lifted the cordon since. */
function isUncordoned(undo: Undo, hosts: readonly Host[]): boolean {
  return undo.kind === 'cordoned-node' && hosts.some(({ node }) => node?.name === undo.node && !node.unschedulable);
}

function keyProblem(kind: 'missing' | 'invalid', warnings: readonly string[]): (given: Given<'key'>) => Verdict {
  return ({ key: { problem } }) =>
    problem?.kind === kind && {
      summary: sentence(problem.message),
      evidence: [...problem.hints.slice(0, -1), ...warnings],
      fix: problem.hints.at(-1),
    };
}

export const operatorChecks = {
  'operator/not-installed': check({
    severity: 'error',
    description: 'The operator has no Deployment',
    needs: ['installed'],
    preflight: 'blocks',
    inCluster: ({ installed }) =>
      !installed && {
        summary: 'The Windows Machine Config Operator was not found',
        fix: 'If you gave -n, leave it out, and every namespace is searched. Otherwise install it from OperatorHub.',
      },
  }),
  'operator/left-paused': check({
    severity: 'error',
    description: 'A run of this plugin ended with something still to undo',
    needs: ['leases'],
    remedy: { group: 'operator' },
    inCluster: ({ leases, hosts, now }) =>
      leases.map(({ abandoned, record, holder, name, acquiredAt }) => {
        if (!abandoned || record?.undo.length === 0) return undefined;
        const host = hosts.find((each) => leaseName(each) === name);
        return {
          host,
          summary: `${record?.command ?? 'A command'} on ${record?.host ?? name} did not finish, and left things to undo`,
          evidence: [
            `${holder} began it ${ago(acquiredAt, now)}${record?.change ? `, and was at: ${record.change}` : ''}`,
            ...(record?.undo
              .filter((undo) => !isUncordoned(undo, hosts))
              .map(describeUndo)
              .map(sentence) ?? [`Lease ${name} is in a form that only a newer plugin reads`]),
          ],
          // A host that has gone can only have its pauses undone. A server that was joining may have no entry yet.
          fix: finishingCommand(record?.host ?? name, host || record?.errand?.username ? record : undefined, host),
        };
      }),
  }),
  'operator/not-ready': check({
    severity: 'error',
    description: 'The operator has no ready pod',
    needs: ['operator'],
    causes: ['cluster/network-type', 'cluster/hybrid-overlay-missing'],
    preflight: 'informs',
    inCluster: ({ operator: { ready, deployment, pod, namespace, unsaved } }) => {
      if (unsaved?.readiness) return { unknown: 'the files have no Pod of the operator' };
      if (ready) return undefined;
      const target = [`deployment/${operatorName}`, '-n', namespace];
      if (deployment.replicas > 0) {
        const lack = unsaved?.pods
          ? 'Its pods were not saved, so the files do not say why'
          : 'Its Deployment has no pod';
        const evidence = [pod ? `Pod ${pod.name}: ${pod.problem}` : lack];
        return {
          summary: 'The operator has no ready pod',
          evidence,
          fix: clientCommand(pod ? 'logs' : 'describe', ...target),
        };
      }
      const pause = parsePause(deployment);
      return {
        summary: `The operator is scaled to 0${pause ? ' by this plugin' : ''}`,
        severity: infoWhile(pause !== undefined),
        evidence: pause ? [`It is held by Lease ${pause.holders.join(', ')}`] : [],
        fix: pause ? undefined : clientCommand('scale', ...target, '--replicas=1'),
      };
    },
  }),
  'operator/private-key-missing': check({
    severity: 'error',
    description: 'The secret cloud-private-key, or the key in it, is absent',
    needs: ['operator', 'key'],
    preflight: 'blocks',
    inCluster: keyProblem('missing', []),
  }),
  'operator/private-key-invalid': check({
    severity: 'error',
    description: 'The operator cannot use the key in cloud-private-key',
    needs: ['operator', 'key'],
    preflight: 'blocks',
    inCluster: keyProblem('invalid', [
      'If the new key is another one than the nodes were made with, the operator replaces every Windows Machine.',
    ]),
  }),
  'operator/key-rotation-unfinished': check({
    severity: 'warning',
    description: 'A change of key by rotate-key has begun and not ended',
    needs: ['operator', 'key'],
    optional: ['leases'],
    inCluster: ({ key: { rotation }, leases = [] }) => {
      if (!rotation) return undefined;
      const { fingerprint, inSecret } = rotation;
      if (fingerprint === undefined)
        return {
          summary: 'Secret cloud-private-key has the note of a change of key, in a form that this plugin cannot read',
          fix: 'Upgrade the plugin, and finish the change with its rotate-key.',
        };
      const running = leases.find(({ name, abandoned }) => name === leaseName(keyHolder) && !abandoned);
      const stage = inSecret
        ? 'the secret has the new key, and BYOH hosts may still take the old one'
        : 'the secret does not have the new key, and BYOH hosts may take it already';
      if (running) return { summary: `${running.holder} is changing the key: ${stage}`, severity: 'info' };
      const giveUp = inSecret ? '' : ' To give the change up, run it with the key that is in the secret.';
      return {
        summary: `A change of key did not finish: ${stage}`,
        evidence: [`The new key is ${fingerprint}`],
        fix: `Run ${pluginCommand('rotate-key')} again with the file of the new key.${giveUp}`,
      };
    },
  }),
  'operator/user-data-stale': check({
    severity: 'warning',
    description: 'windows-user-data is absent, or lacks the current public key',
    needs: ['operator', 'userData'],
    inCluster: ({ userData }) =>
      userData !== 'fresh' && {
        summary: `Secret windows-user-data ${userData === 'missing' ? 'is missing' : 'lacks the current public key'}, so new Machines will refuse the operator`,
        fix: 'Let the operator make it again: it does while it runs. Never edit it, or every Windows Machine is replaced.',
      },
  }),
  'operator/version-skew': check({
    severity: 'warning',
    description: "The operator's release is not the one for this OpenShift",
    needs: ['operator', 'openShiftVersion'],
    preflight: 'blocks',
    inCluster: ({ operator: { release, contract }, openShiftVersion }) => {
      if (!release) return unknownRelease;
      return (
        !contract.newerThanKnown &&
        !openShiftVersion.startsWith(`${openShiftFor(release)}.`) && {
          summary: `Operator ${release.join('.')} is for OpenShift ${openShiftFor(release)}, and this is ${openShiftVersion}`,
          fix: 'Upgrade the operator, or finish the upgrade of the cluster.',
        }
      );
    },
  }),
  'operator/version-unknown': check({
    severity: 'warning',
    description: "The operator's version cannot be told, or is newer than any that this plugin knows",
    needs: ['operator'],
    causes: ['operator/not-ready'],
    preflight: 'informs',
    inCluster: ({ operator: { version, release, contract, unsaved } }) => {
      if (version === undefined && (unsaved?.configMaps || unsaved?.pods))
        return { unknown: "the files do not give the operator's version" };
      if (!release)
        return {
          summary: "The operator's release cannot be told, so nothing that depends on it is checked or changed",
          evidence: ['No ClusterServiceVersion or services ConfigMap names it, and its pod did not say'],
          fix: 'Get the operator running.',
        };
      if (version === undefined)
        return {
          summary: "The operator's version cannot be told",
          evidence: ['No services ConfigMap fits its release, and its pod did not say'],
          fix: 'Get the operator running.',
        };
      return (
        contract.newerThanKnown && {
          summary: `Operator ${version} is newer than any that this plugin knows, and is treated as ${newestKnownRelease.join('.')}`,
          fix: 'Upgrade the plugin.',
        }
      );
    },
  }),
  'operator/relay-left': check({
    severity: 'warning',
    description: 'A run of this plugin ended without removing its relay pod, or its HostProcess pod',
    needs: ['relays'],
    remedy: { group: 'operator' },
    inCluster: ({ relays, now }) =>
      relays.map(
        ({ name, abandoned, createdAt }) =>
          abandoned && {
            summary: `A run of this plugin ended without removing its ${describeRelay(name)}`,
            evidence: [`It was made ${ago(createdAt, now)}`],
            fix: pluginCommand('repair', '--only', 'operator/relay-left'),
          },
      ),
  }),
  'operator/known-error': check({
    severity: 'error',
    description: 'The operator logs an error whose cause is known, and that has no id of its own',
    explains: ['machine/no-node', 'byoh/no-node', 'node/version-missing', 'node/version-outdated'],
  }),
  'operator/reconcile-error': check({
    severity: 'warning',
    description: 'The operator keeps logging an error that no other check explains',
    causes: [
      'network/vxlan-unsupported',
      'machine/not-provisioned',
      'machine/name-too-long',
      'byoh/csr-pending',
      'node/cloud-taint',
      'host/unsupported-build',
      'byoh/invalid-entry',
      'byoh/duplicate-entry',
      'node/duplicate-address',
      'node/services-config-missing',
    ],
  }),
};
