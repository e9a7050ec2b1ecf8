import { PluginError } from '../../errors.ts';
import { wicdName } from '../model/names.ts';
import type { Operator } from '../model/objects.ts';
import { required, type Snapshot } from '../model/snapshot.ts';
import { amountOf } from '../parse/quantity.ts';
import { caBundlePath, folders } from './files/places.ts';
import type { NewService } from './services.ts';

export const wicdProgram = `${folders.k}\\${wicdName}.exe`;
export const wicdKubeconfig = `${folders.k}\\wicd-kubeconfig`;
export const wicdToken = `${folders.k}\\sa-token`;
export const wicdCa = `${folders.k}\\sa-ca.crt`;
/** WICD's own short-lived certificate and key, which it asks for once there is a Node. */
export const wicdCertificate = `${folders.wicdCertificates}\\wicd-client-current.pem`;

/** What WICD's command lines are made from. */
export interface WicdSetting {
  operator: Operator;
  internalApiUrl: string;
}

export function wicdSetting(operator: Operator, snapshot: Snapshot): WicdSetting {
  return {
    operator,
    // Only the first releases have it on the command line, so the others need no right to read it.
    internalApiUrl: operator.contract.wicdKubeconfig ? '' : required(snapshot, 'infrastructure').internalApiUrl,
  };
}

export function wicdService(setting: WicdSetting): NewService {
  const command = [wicdProgram, ...controllerArguments(setting)].join(' ');
  return { name: wicdName, command, description: `OpenShift managed ${wicdName}` };
}

export function bootstrapArguments(setting: WicdSetting): string[] {
  const { operator } = setting;
  if (operator.version === undefined) {
    throw new PluginError("cannot bootstrap a host: the operator's version is unknown");
  }
  return ['bootstrap', '--desired-version', operator.version, ...clusterArguments(setting)];
}

export function cleanupArguments(setting: WicdSetting): string[] {
  return ['cleanup', ...clusterArguments(setting)];
}

function clusterArguments({ operator, internalApiUrl }: WicdSetting): string[] {
  const login = operator.contract.wicdKubeconfig
    ? ['--kubeconfig', wicdKubeconfig]
    : ['--api-server', internalApiUrl, '--sa-ca', wicdCa, '--sa-token', wicdToken];
  return [...login, '--namespace', operator.namespace];
}

function controllerArguments(setting: WicdSetting): string[] {
  const { operator } = setting;
  const caBundle = caBundlePath(operator);
  const logLimit = logLimitInMegabytes(operator);
  const identity = operator.contract.wicdCertificates
    ? [
        ...['--namespace', operator.namespace, '--kubeconfig', wicdKubeconfig],
        ...['--cert-dir', folders.wicdCertificates, '--cert-duration', '1h'],
      ]
    : clusterArguments(setting);
  return [
    ...['controller', '--windows-service', '--log-dir', `${folders.logs}\\wicd`],
    ...identity,
    ...(caBundle === undefined ? [] : ['--ca-bundle', caBundle]),
    ...(logLimit === undefined ? [] : ['--log-file-max-size', String(logLimit)]),
  ];
}

/** The operator gives WICD the limit that it gives kube-log-runner, where it is a Kubernetes quantity. */
function logLimitInMegabytes({ contract, services }: Operator): number | undefined {
  if (!contract.wicdLogLimit) return undefined;
  const commands = services?.services.map(({ command }) => command).join(' ') ?? '';
  const [, size] = / -log-file-size=(\d+(?:\.\d+)?(?:[kMG]|[KMG]i)?) /.exec(commands) ?? [];
  return size === undefined ? undefined : Math.ceil(amountOf(size) / 1e6);
}

/** These change what is logged and nothing else, so are no reason to restart WICD. */
const loggingFlags = new Set(['log-file-max-size', 'v', 'vmodule', 'logtostderr', 'alsologtostderr']);
const switches = new Set(['windows-service', 'logtostderr', 'alsologtostderr']);

/** Whether a WICD service with this command line does what the operator's would. */
export function wicdCommandMatches(actual: string, setting: WicdSetting): boolean {
  return meaningOf(actual) === meaningOf(wicdService(setting).command);
}

function meaningOf(command: string): string {
  const words = (command.match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ''));
  const positional: string[] = [];
  const flags = new Map<string, string>();
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, inline] = /^--?([^=]+)(?:=(.*))?$/.exec(word) ?? [];
    if (name === undefined) positional.push(foldPath(word));
    else flags.set(name, foldPath(inline ?? (switches.has(name) ? 'true' : (words.shift() ?? ''))));
  }
  return JSON.stringify([positional, [...flags].filter(([name]) => !loggingFlags.has(name)).sort()]);
}

function foldPath(word: string): string {
  return /^[a-z]:[\\/]/i.test(word) ? word.toLowerCase().split(/[\\/]/).filter(Boolean).join('\\') : word;
}
