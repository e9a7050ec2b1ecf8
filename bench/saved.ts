import { execFileSync, spawnSync } from 'node:child_process';
import { createWriteStream, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { dump } from 'js-yaml';
import { projectRoot } from '../test/lab/tools.ts';
import { interleaved, type Row, seconds, timeRow, type Trial } from './measure.ts';
import { eventOf, podOf } from './workloads.ts';

interface Format {
  start: string;
  item(object: object): string;
  between: string;
  end: string;
}

const yaml = (value: unknown): string => dump(value, { noArrayIndent: true, noRefs: true, lineWidth: -1 });
const LIST: Format = {
  start: 'apiVersion: v1\nitems:\n',
  item: (object) => yaml([object]),
  between: '',
  end: 'kind: List\nmetadata:\n  resourceVersion: ""\n',
};
const JSON_LIST: Format = {
  start: '{\n    "apiVersion": "v1",\n    "items": [\n',
  item: (object) => JSON.stringify(object, undefined, 4).replace(/^/gm, ' '.repeat(8)),
  between: ',\n',
  end: '\n    ],\n    "kind": "List"\n}\n',
};

/** Written into a pod in place of its number, so that only a few are turned into text, which is slow. */
const MARK = 777_770;

/** Pods and their Events, and then the Nodes. All are of Windows, so none can be left out. */
function* textOf({ start, item, between, end }: Format, bytes: number): Iterable<string> {
  const models = Array.from({ length: 2100 }, (_, index) => {
    const pod = podOf(index, `node-${index % 100}`);
    pod.metadata.name += `-${MARK}`;
    return `${item(pod)}${between}${item(eventOf(index, pod))}${between}`;
  });
  yield start;
  for (let [index, written] = [0, 0]; written < bytes; index++) {
    const text = (models[index % models.length] ?? '').replaceAll(`-${MARK}`, `-${index}`);
    written += text.length;
    yield text;
  }
  const nodes = Array.from({ length: 100 }, (_, index) => ({
    ...{ apiVersion: 'v1', kind: 'Node' },
    metadata: { name: `node-${index}`, labels: { 'kubernetes.io/os': 'windows' } },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  }));
  yield nodes.map(item).join(between) + end;
}

/** Gives the path for `--from`. */
type Save = (folder: string, bytes: number) => Promise<string>;

const asFile =
  (name: string, format: Format): Save =>
  async (folder, bytes) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(textOf(format, bytes), createWriteStream(path));
    return path;
  };

const asMustGather: Save = async (folder, bytes) => {
  await asFile('must-gather/namespaces/shop/core/pods.yaml', LIST)(folder, bytes);
  execFileSync('tar', ['-czf', 'must-gather.tar.gz', 'must-gather'], { cwd: folder });
  return join(folder, 'must-gather.tar.gz');
};

const FILES: Record<string, Save> = {
  'a YAML List': asFile('all.yaml', LIST),
  'a JSON List': asFile('all.json', JSON_LIST),
  "a must-gather's List in a tar.gz": asMustGather,
};

/** A run that outgrows its heap ends the benchmark. */
async function diagnose(path: string): Promise<void> {
  const plugin = join(projectRoot, 'bin/oc-windows.js');
  const args = ['--max-old-space-size=512', plugin, 'diagnose', '--from', path, '-o', 'json'];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (JSON.parse(stdout || '{}').hosts?.length !== 100) throw new Error(`${path} did not give its hosts: ${stderr}`);
}

function reading(save: Save, mebibytes: number): Trial {
  return async () => {
    const folder = mkdtempSync(join(tmpdir(), 'oc-windows-bench-'));
    try {
      const path = await save(folder, mebibytes * 2 ** 20);
      return await seconds(() => diagnose(path));
    } finally {
      rmSync(folder, { recursive: true });
    }
  };
}

/** One round will do, since each run takes seconds. */
export async function* savedRows(): AsyncGenerator<Row> {
  for (const [name, save] of Object.entries(FILES)) {
    const times = await interleaved(1, reading(save, 250), reading(save, 25));
    yield timeRow(`\`diagnose --from\`, 250 MiB in a 512 MB heap: ${name}`, 'ours at 25 MiB', times, 12);
  }
}
