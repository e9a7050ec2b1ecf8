import { expect, test } from 'vitest';
import type { LabOptions } from '../lab/index.ts';
import { expectAdopted, expectLikeTwin, GO, happenings, json, TRUST, type useLab, words } from './harness.ts';

export function testJoining(load: ReturnType<typeof useLab>, cases: (LabOptions & { client: string })[]) {
  test.each(cases)(
    '$client windows configure makes a node that operator $release adopts, on $platform with $shell',
    async ({ client, ...options }) => {
      const lab = await load({ scenario: 'new-machine', powershell: 'fresh', ...options });
      const host = lab.host('win-a');
      lab.controllers.machineApprover.enabled = false;

      const { code, stderr } = await lab.run([client, ...words(`configure win-a ${GO}`).slice(1)]);

      expect(code, stderr).toBe(0);
      expect(happenings(lab, 'win-a', 'powershell-start').length).toBeLessThanOrEqual(6);
      await expectAdopted(lab);
      await expectLikeTwin(lab, 'win-a', 'win-b');
      expect(lab.operator.deeds.filter(({ verb }) => verb !== 'reboot')).toEqual([]);

      lab.forgetHistory();
      const { connections } = host;
      const again = await json(lab, `configure win-a win-b --via direct ${TRUST}`);
      expect(again.hosts.map(({ outcome }) => outcome)).toEqual(['unchanged', 'unchanged']);
      expect(host.connections - connections).toBe(1);
      expect(host.journal.map(({ type }) => type).filter((type) => /^(service|powershell|sftp)-/.test(type))).toEqual([
        'sftp-write',
        'powershell-start',
        'sftp-write',
      ]);
      expect(lab.writes()).toEqual([]);
    },
  );
}
