import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Disk } from './disk.ts';
import { WindowsError } from './errors.ts';
import { HostNetworkService } from './hns.ts';
import type { HostOptions, Timings } from './host.ts';
import { Journal } from './journal.ts';
import { Processes } from './processes.ts';
import { ServiceControl } from './services.ts';

import { TaskScheduler } from './tasks.ts';
import { WmiProcesses } from './wmi.ts';
import { type Traits, usualTraits } from './traits.ts';
import { UpdateAgent } from './updates.ts';

const TIMINGS: Timings = { reconcile: 3000, exitLag: 200, shutdown: 300, boot: 500 };
const HOUR = 3_600_000;

/** The Windows that programs and stand-in cmdlets see. */
export class Computer {
  readonly build = { number: '20348', version: '10.0.20348.2700', product: 'Windows Server 2022 Datacenter' };
  readonly options: HostOptions;
  readonly timings: Timings;
  readonly home: string;
  readonly disk: Disk;
  readonly journal = new Journal();
  readonly processes = new Processes(this);
  readonly services = new ServiceControl(this);
  readonly hns = new HostNetworkService(this);
  readonly tasks = new TaskScheduler(this);
  readonly wmi = new WmiProcesses(this);
  readonly updates = new UpdateAgent(this);
  readonly traits = usualTraits();
  readonly environment: Record<string, string> = {};
  /** What services see: the machine-wide variables as they were at boot. */
  bootEnvironment: Record<string, string> = {};
  hostname: string;
  containersFeature: boolean;
  bootTime = new Date(Date.now() - HOUR);
  bootId = randomUUID();
  up = true;
  /** The SSH server sets this. */
  dropConnections: () => void = () => undefined;
  readonly #timers = new Set<NodeJS.Timeout>();
  #pending: { hostname?: string; containersFeature?: boolean } = {};
  #retired = false;
  #servicing: Traits['servicing'];
  #boots = 3;
  #clockOffsetAtBoot = 0;

  constructor(options: HostOptions) {
    this.options = options;
    this.timings = { ...TIMINGS, ...options.timings };
    this.hostname = options.hostname;
    if (options.build)
      Object.assign(this.build, {
        number: String(options.build),
        version: `10.0.${options.build}.2700`,
        product: 'Windows Server',
      });
    this.containersFeature = options.containersFeature;
    this.home = `C:\\Users\\${options.user.replace(/.*\\/, '')}`;
    this.disk = new Disk(join(options.dir, 'c'));
    for (const folder of ['C:\\Windows\\Temp', 'C:\\ProgramData\\ssh', 'C:\\Program Files', this.home]) {
      this.disk.makeFolder(folder);
    }
  }

  get netbiosName(): string {
    return this.hostname.slice(0, 15).toUpperCase();
  }

  facts(): Record<string, unknown> {
    const { build, hostname, netbiosName, containersFeature } = this;
    // Windows gives its clock less its uptime, so setting the clock moves it.
    const bootTime = this.bootTime.getTime() + this.traits.clockOffsetMs - this.#clockOffsetAtBoot;
    const {
      traits,
      options: { address },
    } = this;
    const { reverseName = `${hostname}.lab.test` } = traits;
    return {
      build,
      hostname,
      netbiosName,
      containersFeature,
      bootTime,
      pending: this.#pending,
      traits,
      address,
      reverseName,
    };
  }

  async fetchIgnition(url: string, output: string, accept: string): Promise<void> {
    const served = `https://${new URL(this.options.cluster.internalUrl).hostname}:22623/config/worker`;
    if (url !== served || !accept.endsWith(';version=3.1.0'))
      throw new Error(`Unable to connect to the remote server ${url}`);
    this.disk.write(output, await this.options.ignition());
  }

  registryKey(key: string): object | undefined {
    const service = this.services.get(/\\Services\\([^\\]+)$/.exec(key)?.[1] ?? '');
    if (service) return { DependOnService: service.dependencies };
    if (key.endsWith('\\Memory Management\\PrefetchParameters')) return { BootId: this.#boots };
    if (key.endsWith('\\Winlogon\\AutoLogonChecked')) return this.traits.isStartingUp ? undefined : {};
    return key.endsWith('\\Session Manager\\Environment') ? this.environment : this.traits.registry[key];
  }

  rename(hostname: string): void {
    this.#pending.hostname = hostname;
    this.journal.record({ type: 'rename', hostname });
  }

  setRegistryValue(key: string, name: string, value: number): void {
    (this.traits.registry[key] ??= {})[name] = value;
  }

  /** With no port, it enables a rule that exists. */
  allowInFirewall(rule: string, port?: string): void {
    const { firewallRules, openPorts } = this.traits;
    if (rule in firewallRules === (port !== undefined))
      throw new Error(
        port === undefined ? `there is no rule ${rule}` : 'Cannot create a file when that file already exists.',
      );
    const allowed = (firewallRules[rule] ??= port ?? '');
    if (!openPorts.includes(allowed)) openPorts.push(allowed);
  }

  addRoute(destination: string, nextHop: string): void {
    if (destination !== '169.254.169.254/32' || nextHop !== '198.18.255.254') throw new WindowsError(87);
    this.traits.metadataRoute = true;
  }

  excludeFromDefender(program: string): void {
    if (!this.traits.defenderRuns) throw new Error('Operation failed with the following error: 0x800106ba');
    this.traits.defenderExclusions.push(program);
  }

  installContainersFeature(): void {
    if (this.containersFeature) return;
    this.#pending.containersFeature = true;
    this.journal.record({ type: 'feature-installed', feature: 'Containers' });
  }

  containersState(): string {
    const servicing = this.#servicing;
    if (servicing && servicing.answers-- <= 0) {
      this.#servicing = undefined;
      if (servicing.restarts) this.scheduleReboot();
      else this.#applyPending();
    }
    if (this.containersFeature) return 'Enabled';
    return this.#pending.containersFeature ? 'EnablePending' : 'Disabled';
  }

  /** Runs an action later, unless the computer has gone down by then. */
  after(ms: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
    }, ms);
    this.#timers.add(timer);
  }

  scheduleReboot(delayMs: number = 0): void {
    this.#logShutdown('restart');
    this.after(delayMs + this.timings.shutdown, () => void this.reboot());
  }

  schedulePowerOff(delayMs: number = 0): void {
    this.#logShutdown('power off');
    this.after(delayMs + this.timings.shutdown, () => void this.powerOff());
  }

  async reboot(): Promise<void> {
    this.journal.record({ type: 'reboot' });
    await this.#goDown();
    await delay(this.timings.boot);
    await this.#comeUp();
  }

  async powerOff(): Promise<void> {
    this.journal.record({ type: 'power-off' });
    await this.#goDown();
  }

  async powerOn(): Promise<void> {
    this.journal.record({ type: 'power-on' });
    await this.#comeUp();
  }

  async retire(): Promise<void> {
    this.#retired = true;
    await this.#goDown();
  }

  #logShutdown(type: string): void {
    const [at, message] = [
      Date.now() + this.traits.clockOffsetMs,
      `A process has initiated the ${type} of the computer`,
    ];
    this.traits.events.push({ log: 'System', provider: 'User32', id: 1074, level: 4, at, message });
  }

  #applyPending(): void {
    Object.assign(this, this.#pending);
    this.#pending = {};
  }

  async #goDown(): Promise<void> {
    this.up = false;
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
    this.dropConnections();
    await Promise.all([
      this.services.shutDown(),
      this.tasks.shutDown(),
      this.wmi.shutDown(),
      ...this.processes.all().map((left) => left.kill()),
    ]);
  }

  async #comeUp(): Promise<void> {
    if (this.up || this.#retired) return;
    this.#servicing = this.#pending.containersFeature ? this.traits.servicing : undefined;
    this.#applyPending();
    if (this.#servicing) {
      this.traits.servicing = undefined;
      this.containersFeature = false;
      this.#pending.containersFeature = true;
    }
    this.bootEnvironment = { ...this.environment };
    this.updates.boot();
    for (const key of Object.keys(this.traits.registry))
      if (/Reboot(Pending|Required)$/.test(key)) delete this.traits.registry[key];
    this.bootTime = new Date(Date.now() + this.traits.clockOffsetMs);
    this.#clockOffsetAtBoot = this.traits.clockOffsetMs;
    this.#boots += 1;
    this.bootId = randomUUID();
    this.up = true;
    await this.services.boot();
  }
}
