import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench } from '../test/lab/index.ts';
import { quietCluster } from './cluster.ts';
import { peakMemory, timed } from './commands.ts';
import { farLink } from './link.ts';
import { interleaved, limitRow, type Row, timeRow } from './measure.ts';

const STATUS = 'oc-windows status';
const AS_TYPED = 'oc windows status';
const OC = 'oc get nodes,machines -A -o json';

export async function* statusRows(bench: Bench): AsyncGenerator<Row> {
  const { lab, env, growTo } = await quietCluster(bench);
  const { url, ca } = lab.cluster.controlPlane;

  const [help = NaN, completion = NaN, bare = NaN] = await interleaved(
    15,
    timed(lab, 'oc-windows --help'),
    timed(lab, 'oc_complete-windows sta'),
    timed(lab, 'node -e 0'),
  );
  yield timeRow('`--help`', '`node -e 0`', [help, bare], 3);
  yield timeRow('completing a command name', '`node -e 0`', [completion, bare], 3);

  async function* besideOc(nodes: number, rounds: number, most: number): AsyncGenerator<Row> {
    await growTo(nodes);
    const trials = [STATUS, AS_TYPED, OC].map((line) => timed(lab, line, env));
    const [ours = NaN, typed = NaN, theirs = NaN] = await interleaved(rounds, ...trials);
    yield timeRow(`\`status\`, ${nodes} nodes`, '`oc get`', [ours, theirs], most);
    yield timeRow(`\`status\`, ${nodes} nodes, through \`oc windows\``, '`oc get`', [typed, theirs]);
  }

  yield* besideOc(10, 15, 1.5);

  const far = `https://127.0.0.1:${await farLink(Number(new URL(url).port), 100)}`;
  const request = `require('https').get(process.argv[2] + '/version', { ca: ${JSON.stringify(ca)} }, (reply) => reply.resume().on('end', () => process.exit()))`;
  writeFileSync(join(lab.laptop.home, 'request.cjs'), request);
  const [ours = 0, theirs = 0, oursNear = 0, theirsNear = 0] = await interleaved(
    7,
    timed(lab, `${STATUS} --server ${far}`, env),
    timed(lab, `node request.cjs ${far}`),
    timed(lab, STATUS, env),
    timed(lab, `node request.cjs ${url}`),
  );
  yield limitRow(
    '`status` at 100 ms, beyond one bare HTTPS request',
    (ours - oursNear - (theirs - theirsNear)) / 0.1,
    'round trips',
    2,
  );

  yield* besideOc(500, 7, 0.5);
}

export async function* scaleRows(bench: Bench): AsyncGenerator<Row> {
  const { lab, env, growTo } = await quietCluster(bench);
  await growTo(500);
  const at500 = await interleaved(5, timed(lab, STATUS, env));
  await growTo(5000);
  const at5000 = await interleaved(3, timed(lab, STATUS, env));
  yield timeRow('`status`, 5,000 nodes', 'ours at 500', [...at5000, ...at500], 11);
  yield limitRow('`status`, 5,000 nodes: memory', await peakMemory(lab, STATUS, env), 'MB', 400);
}
