import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { stringify } from 'yaml';
import { toBase64 } from './api/objects.ts';
import { DOMAIN } from './control-plane/index.ts';
import { CLOSED_PORT, LOOPBACK } from './loopback.ts';
import { projectRoot } from './tools.ts';
import type { WindowsHost } from './windows/index.ts';

const LAUNCHERS = ['oc-windows', 'kubectl-windows'];
const INHERITED = ['TERM', 'LANG', 'NO_COLOR', 'TMPDIR', 'SHELL', 'USER'];

export interface Login {
  server: string;
  ca: string;
  token: string;
}

/** The administrator's laptop: a home folder with a kubeconfig, an SSH configuration and the plugin on PATH. */
export class Laptop {
  readonly home: string;
  readonly env: Record<string, string>;
  #hosts: WindowsHost[] = [];
  #direct = true;

  constructor(home: string, toolsBin: string, login: Login) {
    this.home = home;
    const bin = join(home, 'bin');
    for (const folder of [bin, join(home, '.ssh')]) mkdirSync(folder, { recursive: true });
    for (const name of LAUNCHERS) symlinkSync(join(projectRoot, 'bin', `${name}.js`), join(bin, name));
    for (const name of ['oc', 'kubectl']) {
      symlinkSync(join(toolsBin, name), join(bin, name));
      symlinkSync(join(projectRoot, 'bin', 'complete-windows.js'), join(bin, `${name}_complete-windows`));
    }
    this.env = {
      ...Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
      HOME: home,
      KUBECONFIG: this.writeKubeconfig('kubeconfig', login),
      PATH: [bin, process.env.PATH, toolsBin].filter(Boolean).join(delimiter),
    };
    this.learn([]);
  }

  writeKubeconfig(name: string, { server, ca, token }: Login): string {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'lab', cluster: { server, 'certificate-authority-data': toBase64(ca) } }],
      users: [{ name: 'admin', user: { token } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'admin' } }],
      'current-context': 'lab',
    };
    writeFileSync(join(this.home, name), stringify(config), { mode: 0o600 });
    return join(this.home, name);
  }

  /** From now on the hosts can be reached only through the cluster. */
  loseDirectRoute(): void {
    this.#direct = false;
    this.learn(this.#hosts);
  }

  /** Maps each host to its loopback port, and every other name to a closed one, so that nothing else is dialled. */
  learn(hosts: WindowsHost[]): void {
    this.#hosts = hosts;
    const section = (names: string, port: number): string => `Host ${names}\n  HostName ${LOOPBACK}\n  Port ${port}\n`;
    const known = this.#direct
      ? hosts.map(({ name, address, port }) => section(`${address} ${name} ${name}.${DOMAIN}`, port))
      : [];
    writeFileSync(join(this.home, '.ssh', 'config'), [...known, section('*', CLOSED_PORT)].join('\n'));
  }
}
