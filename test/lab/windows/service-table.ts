import { WindowsError } from './errors.ts';
import type { Service, ServiceConfig } from './host.ts';
import type { Journal } from './journal.ts';

const DEFAULTS: Omit<Service, 'name' | 'command'> = {
  dependencies: [],
  startType: 'Manual',
  description: '',
  failureActions: [],
  failureResetSeconds: 0,
  state: 'Stopped',
  pid: 0,
  exitCode: 0,
  markedForDeletion: false,
};

/** What is installed. Names are in any letter case. */
export class ServiceTable {
  readonly #journal: Journal;
  readonly #services = new Map<string, Service>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  list(): Service[] {
    return structuredClone(this.entries());
  }

  get(name: string): Service | undefined {
    return structuredClone(this.find(name));
  }

  create(name: string, config: Partial<ServiceConfig> & { command: string }): void {
    const existing = this.find(name);
    if (existing) throw new WindowsError(existing.markedForDeletion ? 1072 : 1073);
    if (!config.command) throw new WindowsError(87);
    this.#refuseCycle(name, config.dependencies);
    this.add(name, config);
    this.#journal.record({ type: 'service-created', service: name });
  }

  configure(name: string, change: Partial<ServiceConfig>): void {
    const service = this.openForChange(name);
    this.#refuseCycle(name, change.dependencies);
    Object.assign(service, structuredClone(change));
    this.#journal.record({ type: 'service-configured', service: service.name });
  }

  delete(name: string): void {
    const service = this.openForChange(name);
    service.markedForDeletion = true;
    if (service.state === 'Stopped') this.remove(service);
  }

  /** The services that need this one, however indirectly, in an order in which they can be stopped. */
  dependents(name: string): string[] {
    const direct = this.entries().filter(({ dependencies }) => dependencies.some((other) => same(other, name)));
    return [...new Set(direct.flatMap((service) => [...this.dependents(service.name), service.name]))];
  }

  protected entries(): Service[] {
    return [...this.#services.values()];
  }

  protected find(name: string): Service | undefined {
    return this.#services.get(name.toLowerCase());
  }

  protected open(name: string): Service {
    const service = this.find(name);
    if (!service) throw new WindowsError(1060);
    return service;
  }

  protected openForChange(name: string): Service {
    const service = this.open(name);
    if (service.markedForDeletion) throw new WindowsError(1072);
    return service;
  }

  protected add(name: string, config: Partial<ServiceConfig> & { command: string }): void {
    this.#services.set(name.toLowerCase(), structuredClone({ ...DEFAULTS, ...config, name }));
  }

  protected remove({ name }: Service): void {
    this.#services.delete(name.toLowerCase());
    this.#journal.record({ type: 'service-deleted', service: name });
  }

  #refuseCycle(name: string, dependencies: string[] = []): void {
    const above = [name, ...this.dependents(name)];
    if (dependencies.some((needed) => above.some((other) => same(other, needed)))) throw new WindowsError(1059);
  }
}

const same = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();
