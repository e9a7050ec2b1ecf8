import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench, Lab } from '../test/lab/index.ts';
import { patchedProgram } from '../test/lab/programs/index.ts';
import { payloadFiles } from '../test/lab/release/index.ts';
import { run } from './commands.ts';
import { interleaved, type Row, timeRow, type Trial } from './measure.ts';

const GO = '--yes --accept-new-host-keys';
const KUBELET = 'C:\\k\\kubelet.exe';

/** What an administrator would write. It waits for each process to go, as a swap must. */
function plainScript(services: readonly string[], swaps: boolean): string {
  return [
    `$services = '${services.join("', '")}'`,
    'foreach ($name in $services) {',
    `  $id = (Get-CimInstance -ClassName Win32_Service -Filter "Name='$name'").ProcessId`,
    '  $null = sc.exe stop $name',
    "  while ((Get-Service -Name $name).Status -ne 'Stopped' -or (Get-Process -Id $id -ErrorAction SilentlyContinue)) { Start-Sleep -Milliseconds 25 }",
    '}',
    ...(swaps ? [`Move-Item ${KUBELET} ${KUBELET}.old -Force`, `Move-Item ${KUBELET}.new ${KUBELET}`] : []),
    '[array]::Reverse($services)',
    'foreach ($name in $services) { Start-Service -Name $name }',
  ].join('\n');
}

/** By the host's own journal: from the kubelet's state becoming Stopped to its becoming Running. */
function kubeletDown(lab: Lab, work: () => Promise<unknown>): Trial {
  return async () => {
    lab.forgetHistory();
    await work();
    const at = (type: string): number =>
      lab
        .host('win-a')
        .journal.find((entry) => entry.type === type && 'service' in entry && entry.service === 'kubelet')?.at ?? NaN;
    return (at('service-started') - at('service-stopped')) / 1000;
  };
}

export async function* downtimeRows(bench: Bench): AsyncGenerator<Row> {
  const lab = await bench.load({ scenario: 'healthy', powershell: 'fresh' });
  const host = lab.host('win-a');
  const restart = kubeletDown(lab, () => run(lab, `oc-windows restart win-a kubelet ${GO}`));
  await restart();
  const services = host.journal.flatMap((entry) => (entry.type === 'service-stopped' ? entry.service : []));
  const plain = (swaps: boolean): Trial =>
    kubeletDown(lab, async () => {
      if (swaps) copyFileSync(host.path(KUBELET), host.path(`${KUBELET}.new`));
      writeFileSync(host.path('C:\\plain.ps1'), plainScript(services, swaps));
      await host.runPowerShell(['-NonInteractive', '-File', 'C:\\plain.ps1']);
    });
  const peer = 'one plain script';
  yield timeRow('kubelet down in a restart', peer, await interleaved(5, restart, plain(false)), 1.3);

  await run(lab, 'oc-windows payload fetch --to mine');
  const original = payloadFiles(lab.settings.release, lab.settings.platform).find(({ target }) => target === KUBELET);
  const builds = [patchedProgram(original?.content ?? Buffer.alloc(0)), original?.content ?? Buffer.alloc(0)];
  const swap = kubeletDown(lab, () => {
    writeFileSync(join(lab.laptop.home, 'mine/kube-node/kubelet.exe'), builds.reverse()[1] ?? '');
    return run(lab, `oc-windows payload push win-a kubelet.exe --payload mine ${GO}`);
  });
  yield timeRow('kubelet down in a file swap', peer, await interleaved(5, swap, plain(true)), 1.3);
}
