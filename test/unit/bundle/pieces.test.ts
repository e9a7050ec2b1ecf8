import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { compact } from '../../../src/lib/bundle/compact.ts';
import { Documents } from '../../../src/lib/bundle/documents.ts';
import { bundleKind, manifestName } from '../../../src/lib/bundle/format.ts';
import { objectsIn } from '../../../src/lib/bundle/objects-file.ts';
import { at, fileOf, folderOf, node, read } from './files.ts';
import { readWhole } from './whole-file.ts';

/** Texts that look like the places where a file is cut. */
const awkward = fc.constantFrom(
  ...['plain', 'a\n- b\n', 'x\n---\ny', 'items:\n- a\n\n\n', '"},{"', '],[', 'back\\', "it's", 'é 日本 🙂', '# no'],
);
/** Being one object, it is written with an anchor and aliases. */
const shared = { lastTransitionTime: at('07:00'), items: [1, 2] };
const item = fc.record(
  {
    apiVersion: fc.constantFrom('v1', 'events.k8s.io/v1'),
    kind: fc.constantFrom('Machine', 'Machine', 'Event', 'Secret'),
    metadata: fc.record({ name: awkward, creationTimestamp: fc.constantFrom(at('01:00'), at('02:00')) }),
    spec: fc.array(fc.oneof(awkward, fc.record({ items: fc.array(awkward, { maxLength: 2 }) })), { maxLength: 3 }),
    status: fc.constant(shared),
  },
  { requiredKeys: ['metadata'], noNullPrototype: true },
);
const items = fc.array(fc.oneof({ arbitrary: item, weight: 60 }, fc.constant(null)), { maxLength: 6 });
const list = fc
  .tuple(items, fc.constantFrom('List', 'MachineList'), fc.shuffledSubarray([0, 1, 2, 3], { minLength: 3 }))
  .map(([items, kind, order]) => {
    const fields = Object.entries({ apiVersion: 'v1', items, kind, metadata: { resourceVersion: '' } });
    return Object.fromEntries(order.map((index) => fields[index]));
  });

const yaml = fc
  .record({
    ...{ noArrayIndent: fc.boolean(), noRefs: fc.boolean(), forceQuotes: fc.boolean() },
    ...{ flowLevel: fc.constantFrom(-1, -1, -1, 0, 1, 2), lineWidth: fc.constantFrom(10, -1) },
  })
  .map((style) => (value: unknown) => dump(value, { ...style, quotingType: '"' }));
const json = fc.constantFrom(0, 4, '\t').map((gap) => (value: unknown) => `${JSON.stringify(value, undefined, gap)}\n`);
const document = fc
  .tuple(fc.oneof({ arbitrary: list, weight: 4 }, item, items), fc.oneof(yaml, yaml, json))
  .map(([value, write]) => write(value));

/** What people add to a file, and what breaks one. */
const line = fc.constantFrom(
  ...['# note', '  # note', '', '```', '$ oc get pods -o yaml', '---', '...', 'items:', '- a', '  - a', '\t'],
  ...['a: "open', 'a: [', '- *nowhere', 'a: |+', '%TAG !e! tag:yaml.org,2002:\n---', '- {kind: !e!str Node}'],
);
const file = fc
  .record({
    documents: fc.array(document, { minLength: 1, maxLength: 3 }),
    between: fc.constantFrom('---\n', '---\n', '--- # next\n', '...\n---\n', '', '\n'),
    added: fc.array(fc.tuple(fc.nat(), line), { maxLength: 2 }),
    lineEnd: fc.constantFrom('\n', '\n', '\r\n', '\r'),
    encode: fc.constantFrom<(text: string) => Buffer>(
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\uFEFF${text}`),
      (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
      (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
    ),
    percent: fc.oneof({ arbitrary: fc.constant(100), weight: 3 }, fc.integer({ min: 1, max: 99 })),
  })
  .map(({ documents, between, added, lineEnd, encode, percent }) => {
    const lines = documents.join(between).split('\n');
    for (const [index, text] of added) lines.splice(index % lines.length, 0, text);
    const text = lines.join(lineEnd);
    return encode(text.slice(0, (text.length * percent) / 100));
  });

const chunksOf = (bytes: Buffer, size: number) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
const outcomeOf = (read: () => unknown) =>
  Promise.resolve()
    .then(read)
    .catch(({ message }) => message);

test('a file that is read in pieces gives what it gives whole, or the same refusal', async () => {
  const sizes = [fc.integer({ min: 3, max: 200 }), fc.integer({ min: 1, max: 400 })] as const;
  await fc.assert(
    fc.asyncProperty(file, ...sizes, async (bytes, chunk, piece) => {
      expect(await outcomeOf(() => objectsIn(chunksOf(bytes, chunk), piece))).toEqual(
        await outcomeOf(() => readWhole(bytes)),
      );
    }),
    { seed: 17, numRuns: 600 },
  );
});

const nodes = Array.from({ length: 50 }, (_, index) => ({ ...node(`w${index}`), status: shared }));
const nodeList = { apiVersion: 'v1', items: nodes, kind: 'List' };

test.each([
  ['a YAML list as oc writes it', dump(nodeList, { noArrayIndent: true, noRefs: true })],
  ['an indented list with aliases', dump(nodeList)],
  ['YAML documents', nodes.map((each) => dump(each)).join('---\n')],
  ['a JSON list', JSON.stringify(nodeList, undefined, 4)],
  ['a JSON list on one line', JSON.stringify(nodeList)],
  ['a JSON array', JSON.stringify(nodes)],
  ['JSON added with >>', nodes.map((each) => JSON.stringify(each, undefined, 4)).join('\n')],
])('%s is handed on before its end has come', (_, text) => {
  let seen = 0;
  const documents = new Documents({ item: () => seen++, document: () => seen++ }, 500);
  for (const part of text.split(/(?<=\n|\},)/)) documents.add(part);
  expect(seen).toBeGreaterThan(40);
});

test('the middle of a long line is not taken for a pasted command', async () => {
  const machine = { kind: 'Machine', metadata: { name: 'a' }, spec: '$ oc get pods '.repeat(30_000) };
  const bytes = Buffer.from(JSON.stringify(machine, undefined, 1));
  expect((await objectsIn([bytes])).objects).toEqual([{ ...machine, apiVersion: '' }]);
});

test('JSON that is nested 50,000 deep is refused', async () => {
  const deep = `{"kind":"Node","metadata":{"name":"a"},"status":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  await expect(read(fileOf(deep, 'a.json'))).rejects.toThrow(/a\.json: it is nested more than 1000 levels deep$/);
});

test('so is YAML, and a bundle', async () => {
  const nest = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
  await expect(read(fileOf(`kind: Node\nstatus: ${nest}\n`, 'a.yaml'))).rejects.toThrow(/nesting exceeded/);
  const manifest = `{"kind":"${bundleKind}","version":1,"more":${nest}}`;
  await expect(read(folderOf({ [manifestName]: manifest }))).rejects.toThrow(/nested more than 1000 levels deep/);
});

test('a compact copy is equal to the original, whatever it shares', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', '', 0, null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a', 'b', '__proto__'), tie('value'), { maxKeys: 2, noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, value, (one, other) => {
      expect(JSON.stringify(compact(one, other))).toBe(JSON.stringify(one));
      expect(compact(structuredClone(one), one)).toBe(one);
    }),
    { seed: 17, numRuns: 1000 },
  );
});
