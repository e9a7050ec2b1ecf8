import { CORE_SCHEMA, loadAll } from 'js-yaml';
import * as v from 'valibot';
import { keptOf } from '../../../src/lib/bundle/kept.ts';
import type { ObjectsFile } from '../../../src/lib/bundle/objects-file.ts';
import { toObject } from '../../../src/lib/bundle/objects.ts';
import { unpasted } from '../../../src/lib/bundle/pasted.ts';
import { timesOf } from '../../../src/lib/bundle/saved-at.ts';
import { tryParse } from '../../../src/lib/fleet/parse/schema.ts';
import { decodeText } from '../../../src/lib/text.ts';

const listSchema = v.looseObject({
  kind: v.nullish(v.string(), ''),
  apiVersion: v.nullish(v.string()),
  items: v.nullable(v.array(v.looseObject({})), []),
});

function documentsIn(text: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch {
    const apart = text.replace(/^(\}| {2}(?:resourceVersion|selfLink): "")\n+(?=\{$|apiVersion:)/gm, '$1\n---\n');
    try {
      return loadAll(apart, undefined, { schema: CORE_SCHEMA, json: true });
    } catch (error) {
      throw new Error(`it is not valid YAML or JSON: ${error.reason} at line ${error.mark.line + 1}`, { cause: error });
    }
  }
}

/** The plain way to read a file of objects, all at once. Reading it in pieces must give the same. */
export function readWhole(bytes: Buffer): ObjectsFile {
  const [objects, listed] = [[], []];
  let isCutShort = false;
  for (const document of documentsIn(unpasted(decodeText(bytes))).flat()) {
    const list = tryParse(listSchema, document);
    const kind = list?.kind.replace(/List$/, '');
    if (kind) listed.push(kind);
    isCutShort ||= list?.kind === '' && list.apiVersion === 'v1';
    const items = list?.items.map((each) => ({ kind, apiVersion: list.apiVersion, ...each })) ?? [
      { ...(document as object), items: undefined },
    ];
    objects.push(...items.flatMap((item) => toObject(item) ?? []));
  }
  const latest = (name: 'created' | 'active') => Math.max(0, ...objects.map((object) => timesOf(object)[name]));
  return {
    objects: objects.flatMap((object) => keptOf(object) ?? []),
    kinds: [...new Set([...listed, ...objects.map(({ kind }) => kind)])],
    times: { created: latest('created'), active: latest('active') },
    isCutShort,
  };
}
