import { Computer } from './computer.ts';
import type { HostOptions, WindowsHost } from './host.ts';
import { installSystemPrograms, run } from './run.ts';
import { accepts, generateHostKeys, setAuthorizedKeys } from './ssh/keys.ts';
import { SshServer } from './ssh/server.ts';

export async function startHost(options: HostOptions): Promise<WindowsHost> {
  const computer = new Computer(options);
  installSystemPrograms(computer);
  if (options.bare) computer.traits.openPorts = [];
  else setAuthorizedKeys(computer, options.authorizedKeys);
  let hostKeys = await generateHostKeys(computer);
  await computer.services.boot();
  const ssh = new SshServer(computer);
  await ssh.start();
  let stopped: Promise<void> | undefined;

  return {
    name: options.name,
    address: options.address,
    user: options.user,
    port: ssh.port,
    environment: computer.environment,
    traits: computer.traits,
    build: computer.build,
    services: computer.services,
    hns: computer.hns,
    tasks: computer.tasks,
    wmi: computer.wmi,
    updates: computer.updates,
    journal: computer.journal.entries,
    events: computer.journal.events,
    get hostKeys() {
      return hostKeys;
    },
    get hostname() {
      return computer.hostname;
    },
    get bootTime() {
      return computer.bootTime;
    },
    get up() {
      return computer.up;
    },
    get containersFeature() {
      return computer.containersFeature;
    },
    get bytesReceived() {
      return ssh.bytesReceived;
    },
    get connections() {
      return ssh.connections;
    },
    get openConnections() {
      return ssh.openConnections;
    },

    path: (windowsPath) => computer.disk.real(windowsPath),
    snapshot: () => computer.disk.snapshot(),
    processes: () => computer.processes.list(),
    run: (program, args) => run(computer, program, args),

    runPowerShell: (args) => ssh.bridge.runPowerShell(args),
    accepts: (user, publicKeyLine) => accepts(computer, user, publicKeyLine),
    setAuthorizedKeys: (lines) => setAuthorizedKeys(computer, lines),
    async regenerateHostKeys() {
      hostKeys = await generateHostKeys(computer);
    },
    dropConnections: () => computer.dropConnections(),
    cutAfterBytes: (count) => ssh.cutAfterBytes(count),
    setFreeDisk: (bytes) => computer.disk.setFree(bytes),

    rename: (hostname) => computer.rename(hostname),
    installContainersFeature: () => computer.installContainersFeature(),
    reboot: () => computer.reboot(),
    powerOff: () => computer.powerOff(),
    powerOn: () => computer.powerOn(),
    stop: () => (stopped ??= computer.retire().then(() => ssh.stop())),
  };
}
