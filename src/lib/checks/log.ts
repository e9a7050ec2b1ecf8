import type { Host } from '../fleet/model.ts';
import { type FoldedError, foldErrors, isAbout, sinceLastSuccess } from '../fleet/operator-log.ts';
import { isComplete, lacksAddress } from '../fleet/standing.ts';
import { describeWindowsError } from '../fleet/windows-errors.ts';
import { pluginCommand } from '../invocation.ts';
import type { FindingId } from './catalog.ts';
import { ago, type Check, check, type Given, minutes, type Observation } from './check.ts';
import { authWarning, keyFileHint } from './host.ts';

type Translation = (name: string, converge: string) => Omit<Observation, 'host'>;

const unreadableEntry = /unable to parse (instances|hosts)|invalid address/;

/** The first pattern that fits an error gives its cause and remedy. */
const knownErrors: readonly (readonly [FindingId, RegExp, Translation])[] = [
  [
    'machine/no-internal-ip',
    /no internal IP address associated|no IP addresses defined/,
    (name) => ({ summary: `The operator finds no address for ${name}` }),
  ],
  [
    'payload/file-locked',
    /SSH_FX_FAILURE/,
    (name, converge) => ({
      summary: `The operator cannot write over a program that is running on ${name}, and will retry for ever`,
      fix: converge,
    }),
  ],
  [
    'ssh/auth-failed',
    /unable to authenticate/,
    (name) => ({
      summary: `${name} refuses the operator's login`,
      evidence: [authWarning],
      fix: `Check the user and the key. ${keyFileHint}.`,
    }),
  ],
  [
    'ssh/host-key-changed',
    /host key mismatch|host key (has )?changed/i,
    (name) => ({
      summary: `${name} shows the operator another host key than the pinned one`,
      fix: pluginCommand('ssh', name, '--', 'hostname'),
    }),
  ],
  [
    'ssh/unreachable',
    /dial tcp [\d.]+:22:|unable to connect to Windows VM/,
    (name) => ({
      summary: `The operator cannot reach ${name} by SSH`,
      fix: "Check that it is on, that sshd runs, and that port 22 is open to the control plane's nodes.",
    }),
  ],
  [
    'service/start-failed',
    /did not respond to the start or control request|FAILED 1053/,
    (name, converge) => ({
      summary: `A service failed to start on ${name}: ${describeWindowsError(1053)}`,
      fix: converge,
    }),
  ],
  [
    'network/overlay-renamed',
    /hybrid-overlay\.exe|\b(Base)?OpenShiftNetwork\b/,
    (name, converge) => ({
      summary: `The operator looks for the overlay of ${name} under its old names`,
      fix: converge,
    }),
  ],
  [
    'payload/incomplete',
    /\/payload\/\S+.*no such file|could not stat \/payload/,
    () => ({ summary: "The operator's image lacks a file of its payload", fix: 'Install the operator again.' }),
  ],
  [
    'byoh/invalid-entry',
    unreadableEntry,
    () => ({
      summary: 'The operator cannot read or resolve an entry, and works on none of them',
      fix: 'Correct or remove that entry of the ConfigMap windows-instances.',
    }),
  ],
];

/** controller-runtime retries at least every 17 minutes, so an error that has been quiet for longer is over. */
const quietTime = 20 * minutes;

interface Standing {
  host?: Host;
  error: FoldedError;
}

type Log = Given<'log' | 'operator'>;
const standingErrors = new WeakMap<Log, Standing[]>();

/** For each host its latest error, unless a success has followed, and the recent errors that are about no host. */
function standingIn(given: Log): Standing[] {
  const { log, hosts, operator, now } = given;
  const ofHosts = hosts.flatMap((host) => {
    const [error] = foldErrors(sinceLastSuccess(log, host));
    // The operator logs nothing when it is this plugin that has completed a node.
    const outlastsThat = error && (error.controller === 'node' || unreadableEntry.test(error.text));
    const over = isComplete(host, operator) && (!outlastsThat || now - error.lastAt > quietTime);
    return error && !over ? [{ host, error }] : [];
  });
  const others = foldErrors(
    log.filter((entry) => entry.error !== undefined && !hosts.some((host) => isAbout(entry, host))),
  );
  return [...ofHosts, ...others.filter(({ lastAt }) => now - lastAt < quietTime).map((error) => ({ error }))];
}

function logCheck(id: FindingId, wanted: (standing: Standing) => boolean, translate: Translation): Check {
  return check(id, ['operator', 'log'], (given) => {
    const all = standingErrors.get(given) ?? standingIn(given);
    standingErrors.set(given, all);
    return all.filter(wanted).map(({ host, error: { text, count, lastAt } }) => {
      const { evidence = [], ...rest } = translate(
        host?.name ?? 'a host',
        pluginCommand(host?.node ? 'reconfigure' : 'configure', host?.name ?? 'NAME'),
      );
      return {
        ...rest,
        host,
        evidence: [
          `The operator logged ${count === 1 ? 'once' : `${count} times`}, last ${ago(lastAt, given.now)}: ${text}`,
          ...evidence,
        ],
      };
    });
  });
}

function idOf({ error }: Standing): FindingId | undefined {
  return knownErrors.find(([, pattern]) => pattern.test(error.text))?.[0];
}

function stillHolds(id: FindingId, { host }: Standing): boolean {
  return id !== 'machine/no-internal-ip' || (host?.machine !== undefined && lacksAddress(host.machine));
}

export const logChecks: Check[] = [
  ...knownErrors.map(([id, , translate]) =>
    logCheck(id, (standing) => idOf(standing) === id && stillHolds(id, standing), translate),
  ),
  logCheck(
    'operator/reconcile-error',
    (standing) => idOf(standing) === undefined && standing.error.count > 1,
    (name) => ({
      summary: `The operator keeps failing${name === 'a host' ? '' : ` on ${name}`}`,
      fix: name === 'a host' ? undefined : pluginCommand('logs', name, 'operator'),
    }),
  ),
];
