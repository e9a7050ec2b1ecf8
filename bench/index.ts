// Prints the table of docs/performance.md. Arguments choose among: status, push, fleet.
import { cpus, totalmem } from 'node:os';
import { Bench } from '../test/lab/index.ts';
import { fleetRows, pushRows } from './hosts.ts';
import { statusRows } from './status.ts';

const parts = Object.entries({ push: pushRows, fleet: fleetRows, status: statusRows }).filter(
  ([name]) => process.argv.length < 3 || process.argv.includes(name),
);

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Work | Ours | Peer | Result | Target | Met |\n| --- | --- | --- | --- | --- | --- |');
const bench = await Bench.start();
try {
  for (const [, rows] of parts) {
    for await (const { work, ours, peer, result, target, met } of rows(bench))
      console.log(`| ${[work, ours, peer, result, target, met ? 'yes' : '**no**'].join(' | ')} |`);
  }
} finally {
  await bench.stop();
}
process.exit();
