import { parseServers } from '../src/lib/inventory/read.ts';
import { interleaved, type Row, seconds, timeRow, type Trial } from './measure.ts';

/** Ansible's YAML, in which each host merges the same settings. `perGroup` of them share a group. */
function inventoryOf(hosts: number, perGroup: number): Buffer {
  const lines = ['all:', '  vars: &windows', '    ansible_user: Administrator', '    ansible_connection: ssh'];
  lines.push('    ansible_shell_type: powershell', '  children:');
  for (let index = 0; index < hosts; index++) {
    if (index % perGroup === 0) lines.push(`    rack_${index / perGroup}:`, '      hosts:');
    lines.push(
      `        win-${index}:`,
      '          <<: *windows',
      `          ansible_host: 10.0.${index >> 8}.${index & 255}`,
    );
  }
  return Buffer.from(lines.join('\n'));
}

/** In this process, since a command's start would hide most of the smaller time. */
function reading(hosts: number, perGroup: number): Trial {
  const bytes = inventoryOf(hosts, perGroup);
  return () =>
    seconds(async () => {
      const servers = parseServers(bytes, { note: () => undefined });
      if (servers.length !== hosts) throw new Error(`read ${servers.length} of ${hosts} hosts`);
    });
}

export async function* inventoryRows(): AsyncGenerator<Row> {
  for (const [layout, perGroup] of [
    ['in one group', 10_000],
    ['in groups of 10', 10],
  ] as const) {
    const times = await interleaved(7, reading(10_000, perGroup), reading(1000, perGroup));
    yield timeRow(`a YAML inventory of 10,000 hosts with merge keys, ${layout}`, 'ours at 1,000', times, 12);
  }
}
