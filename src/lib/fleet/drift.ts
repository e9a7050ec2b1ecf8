import { createHash } from 'node:crypto';
import { commandMatches } from './files/service-command.ts';
import { type HostFacts, type HostService, includesName, sameName, serviceOn } from './host-facts.ts';
import type { Operator } from './model.ts';
import { wicdName } from './names.ts';
import type { ServiceDefinition } from './services.ts';
import type { WantedFile, WantedFiles } from './wanted-files.ts';
import { wicdCommandMatches } from './wicd.ts';

export interface FileDrift {
  /** Missing, or different. */
  files: readonly WantedFile[];
  /** In a folder that the operator replaces whole, and not wanted. */
  leftovers: readonly string[];
  folders: readonly string[];
}

/** Names of services, WICD among them. */
export interface ServiceDrift {
  missing: readonly string[];
  stopped: readonly string[];
  misdefined: readonly string[];
  /** Marked as OpenShift's, and no longer in the services ConfigMap. */
  obsolete: readonly string[];
}

export function hashOf(file: WantedFile): string {
  return file.kind === 'payload' ? file.sha256 : createHash('sha256').update(file.content).digest('hex');
}

export function sizeOf(file: WantedFile): number {
  return file.kind === 'payload' ? file.size : file.content.length;
}

export function fileDrift(wanted: WantedFiles, facts: HostFacts): FileDrift {
  const found = new Map(facts.files.map((file) => [file.path.toLowerCase(), file]));
  const hostHas = (path: string): boolean => found.has(path.toLowerCase());
  const isRight = (file: WantedFile): boolean => {
    const { sha256, content } = found.get(file.target.toLowerCase()) ?? {};
    if (sha256 === hashOf(file)) return true;
    return file.kind === 'generated' && content !== undefined && file.matches(Buffer.from(content, 'base64'), hostHas);
  };
  const targets = wanted.files.map((file) => file.target);
  return {
    files: wanted.files.filter((file) => !isRight(file)),
    leftovers: facts.listedFiles.filter((path) => !includesName(targets, path)),
    folders: facts.missingFolders,
  };
}

export function wantedServices(operator: Operator): string[] {
  return [...(operator.services?.services ?? []).map(({ name }) => name), wicdName];
}

export function serviceDrift(operator: Operator, facts: HostFacts): ServiceDrift {
  const wanted = wantedServices(operator);
  const present = facts.services.filter(({ name }) => includesName(wanted, name));
  const isRight = (service: HostService): boolean => {
    const definition = operator.services?.services.find(({ name }) => sameName(name, service.name));
    if (definition !== undefined) return fitsDefinition(service, definition);
    return service.startMode === 'Auto' && wicdCommandMatches(service.command, operator);
  };
  const names = (services: readonly HostService[]): string[] => services.map(({ name }) => name);
  return {
    missing: wanted.filter((name) => serviceOn(facts, name) === undefined),
    stopped: names(present.filter(({ state }) => state !== 'Running')),
    misdefined: names(present.filter((service) => !isRight(service))),
    obsolete: names(facts.services.filter(({ name }) => !includesName(wanted, name))),
  };
}

function fitsDefinition(service: HostService, definition: ServiceDefinition): boolean {
  return (
    commandMatches(definition, service.command) &&
    service.dependencies.length === definition.dependencies.length &&
    definition.dependencies.every((name) => includesName(service.dependencies, name))
  );
}

/** The proxy variables that WICD would change, after which it asks for a reboot. */
export function variableDrift({ services }: Operator, facts: HostFacts): string[] {
  return (services?.watchedVariables ?? []).filter(
    (name) => (facts.environment[name] ?? '') !== (services?.environment[name] ?? ''),
  );
}
