// Prints the table of docs/performance.md. Arguments choose among the groups.
import { cpus, totalmem } from 'node:os';
import { Bench } from '../test/lab/index.ts';
import { downtimeRows } from './downtime.ts';
import { fleetRows, pushRows } from './hosts.ts';
import { inventoryRows } from './inventory.ts';
import type { Row } from './measure.ts';
import { podRows } from './pods.ts';
import { savedRows } from './saved.ts';
import { scaleRows, statusRows } from './status.ts';

type Group = () => AsyncIterable<Row>;

/** Each has an API server of its own, since starting one is quicker than emptying a large cluster. */
function inLab(rows: (bench: Bench) => AsyncIterable<Row>): Group {
  return async function* () {
    const bench = await Bench.start();
    try {
      yield* rows(bench);
    } finally {
      await bench.stop();
    }
  };
}

const groups: Record<string, Group> = {
  inventory: inventoryRows,
  saved: savedRows,
  push: inLab(pushRows),
  downtime: inLab(downtimeRows),
  fleet: inLab(fleetRows),
  status: inLab(statusRows),
  scale: inLab(scaleRows),
  pods: inLab(podRows),
};

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(groups, name));
if (unknown !== undefined) {
  console.error(`error: there is no group "${unknown}"\n  The groups are: ${Object.keys(groups).join(', ')}`);
  process.exit(2);
}

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Work | Ours | Peer | Result | Target | Met |\n| --- | --- | --- | --- | --- | --- |');
for (const [name, rows] of Object.entries(groups)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  for await (const { work, ours, peer, result, target, met } of rows())
    console.log(
      `| ${[work, ours, peer, result, target, met === undefined ? '' : met ? 'yes' : '**no**'].join(' | ')} |`,
    );
}
process.exit();
