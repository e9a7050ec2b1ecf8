import { badLine, type Reading, type Server, requireWithinLimit } from './server.ts';

export type Variables = Record<string, string>;

interface Group {
  hosts: Set<string>;
  children: Set<string>;
  variables: Variables;
}

/** The only variables that are kept, so that no password is. */
const known = /^(private_ip|ansible_host|ansible_ssh_host|ansible_user|ansible_ssh_user|ansible_connection)$/;
/** WSU's playbook worked on this group. An inventory that has none lists only Windows servers. */
const windowsGroup = /^win(dows)?$/i;

function keep(variables: Variables): Variables {
  const kept = Object.fromEntries(
    Object.entries(variables)
      .map(([name, value]) => [name.toLowerCase(), value] as const)
      .filter(([name]) => known.test(name)),
  );
  return Object.keys(variables).some((name) => /^ansible_(winrm|psrp)_/i.test(name)) ? { ...kept, winrm: 'set' } : kept;
}

/** An Ansible inventory as it is being read, in either syntax. */
export class Inventory {
  readonly #groups = new Map<string, Group>();
  readonly #hosts = new Map<string, { variables: Variables; line?: number }>();

  group(name: string): Group {
    const group = this.#groups.get(name) ?? { hosts: new Set(), children: new Set(), variables: {} };
    this.#groups.set(name, group);
    return group;
  }

  addVariables(group: string, variables: Variables): void {
    Object.assign(this.group(group).variables, keep(variables));
  }

  addHosts(group: string, pattern: string, variables: Variables, line?: number): void {
    // A port after the name is WinRM's.
    for (const name of expand(pattern.replace(/:\d+$/, ''), line)) {
      const host = this.#hosts.get(name) ?? { variables: {}, line };
      Object.assign(host.variables, keep(variables));
      this.#hosts.set(name, host);
      this.group(group).hosts.add(name);
      requireWithinLimit(this.#hosts.size, line);
    }
  }

  servers({ note }: Reading): Server[] {
    const depths = this.#depths();
    const members = new Map([...this.#groups.keys()].map((name) => [name, this.#membersOf(name)]));
    // As in Ansible, a deeper group's variable wins, then a later name's, and the host's own over all.
    const byPrecedence = [...this.#groups].sort(
      ([a], [b]) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0) || (a < b ? -1 : 1),
    );
    const chosen = [...members].filter(([name]) => windowsGroup.test(name)).map(([, hosts]) => hosts);
    const windows = [...this.#hosts].filter(([name]) => chosen.length === 0 || chosen.some((hosts) => hosts.has(name)));
    if (windows.length < this.#hosts.size)
      note(`Taking the group win or windows only: ${windows.length} of the inventory's ${this.#hosts.size} hosts`);
    const inherited = new Map<string, Variables>();
    for (const [group, { variables }] of byPrecedence)
      for (const host of group === 'all' ? this.#hosts.keys() : (members.get(group) ?? []))
        inherited.set(host, Object.assign(inherited.get(host) ?? {}, variables));
    let usesWinrm = false;
    const servers = windows.flatMap(([name, { variables: own, line }]) => {
      const all = { ...inherited.get(name), ...own };
      if (/(^|\.)local$/i.test(all.ansible_connection ?? '')) {
        note(`Leaving out ${name}: its ansible_connection is local`);
        return [];
      }
      usesWinrm ||= all.winrm !== undefined || /winrm|psrp/i.test(all.ansible_connection ?? '');
      const listed = {
        address: all.private_ip ?? all.ansible_host ?? all.ansible_ssh_host ?? name,
        username: all.ansible_user ?? all.ansible_ssh_user,
        line,
      };
      if (`${listed.address}${listed.username}`.includes('{{'))
        throw badLine(
          line,
          "this host's address or user is a Jinja template, which is not evaluated",
          'Write the value itself.',
        );
      return listed;
    });
    if (usesWinrm) note("The inventory's WinRM settings are not used: hosts are reached over SSH, with a key");
    return servers;
  }

  #membersOf(name: string): Set<string> {
    const groups = new Set([name]);
    for (const each of groups) for (const child of this.group(each).children) groups.add(child);
    return new Set([...groups].flatMap((each) => [...this.group(each).hosts]));
  }

  #depths(): Map<string, number> {
    const depths = new Map<string, number>();
    const descend = (name: string, depth: number): void => {
      if (depth > this.#groups.size + 1) throw badLine(undefined, `the group ${name} is among its own children`);
      if ((depths.get(name) ?? -1) >= depth) return;
      depths.set(name, depth);
      for (const child of this.group(name).children) descend(child, depth + 1);
    };
    for (const name of [...this.#groups.keys()]) descend(name, name === 'all' ? 0 : 1);
    return depths;
  }
}

/** `win[01:10]`, `10.0.0.[1:9:2]`, `db-[a:f]`. The size is known before anything is made. */
function expand(pattern: string, line?: number): string[] {
  const [, head, range = '', tail = ''] = /^([^[]*)\[([^\]]*)\](.*)$/s.exec(pattern) ?? [];
  if (head === undefined) return [pattern];
  const [, from, to = '', stride = '1'] = /^(\d*|[a-z]):(\d+|[a-z])(?::([1-9]\d*))?$/i.exec(range) ?? [];
  const letters = /[a-z]/i.test(to);
  const [first, last] = letters ? [from?.charCodeAt(0) ?? NaN, to.charCodeAt(0)] : [Number(from), Number(to)];
  const width = from && from.length > 1 && from.startsWith('0') ? from.length : 0;
  if (from === undefined || letters !== /[a-z]/i.test(from) || !(first <= last) || (width > 0 && to.length !== width)) {
    throw badLine(line, `[${range.slice(0, 20)}] is not a range`, 'Write it as [1:5], [01:20] or [a:f].');
  }
  const count = Math.floor((last - first) / Number(stride)) + 1;
  requireWithinLimit(count, line);
  const tails = expand(tail, line);
  requireWithinLimit(count * tails.length, line);
  const values = Array.from({ length: count }, (_, index) => first + index * Number(stride));
  return values.flatMap((value) =>
    tails.map((rest) => `${head}${letters ? String.fromCharCode(value) : String(value).padStart(width, '0')}${rest}`),
  );
}
