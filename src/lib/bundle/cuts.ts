import { randomUUID } from 'node:crypto';

/** A value that no file has. It stands in for what is on the other side of a cut. */
export const standIn = `cut-${randomUUID()}`;

/** A place where YAML or JSON may be cut in two. It is a guess, until the first half has parsed as it should. */
export interface Cut {
  at: number;
  /** What it comes before: another document, or the rest of a list. */
  before: 'document' | 'item';
  /** Completes the first half, with the stand-in as its last document or item. */
  closing: string;
  /** Begins the second half. In a list, the stand-in is its first item. */
  opening: string;
}

/** The last place between two documents, or between two items of the last document's list. */
export function lastCut(text: string): Cut | undefined {
  const marker = [...text.matchAll(/^---(?=[ \n])/gm)].at(-1);
  const from = marker ? marker.index + marker[0].length : 0;
  const inList = /^\s*[{[]/.test(text.slice(from)) ? inJson(text, from) : inYaml(text, from);
  if (inList || !marker?.index) return inList;
  return { at: marker.index, before: 'document', closing: `--- ${standIn}\n`, opening: '' };
}

function inYaml(text: string, from: number): Cut | undefined {
  const start = /^items:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*( *)-[ \n]/m.exec(text.slice(from));
  if (!start) return undefined;
  const dash = `${start[1]}- `;
  const closing = `${dash}${standIn}\n`;
  const at = text.lastIndexOf(`\n${dash}`) + 1;
  return at > from + start.index ? { at, before: 'item', closing, opening: `items:\n${closing}` } : undefined;
}

function inJson(text: string, from: number): Cut | undefined {
  const isArray = /^\s*\[/.test(text.slice(from));
  const comma = outline(text, from).lastCommas[isArray ? 1 : 2];
  if (comma === undefined) return undefined;
  const [open, close] = isArray ? ['[', ']'] : ['{"items":[', ']}'];
  return { at: comma + 1, before: 'item', closing: `"${standIn}"${close}`, opening: `${open}"${standIn}",` };
}

/** How deep JSON is nested, and for each depth where an array last has a comma. */
export function outline(json: string, from = 0): { deepest: number; lastCommas: number[] } {
  const [open, lastCommas]: [string[], number[]] = [[], []];
  let deepest = 0;
  for (let at = from; at < json.length; at++) {
    const character = json[at];
    if (character === ' ') continue;
    if (character === '"') for (at++; at < json.length && json[at] !== '"'; at++) at += json[at] === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') deepest = Math.max(deepest, open.push(character));
    else if (character === '}' || character === ']') open.pop();
    else if (character === ',' && open.at(-1) === '[') lastCommas[open.length] = at;
  }
  return { deepest, lastCommas };
}
