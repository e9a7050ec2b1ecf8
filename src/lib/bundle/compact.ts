type Parts = Record<string, unknown>;

function isParts(value: unknown): value is Parts {
  return typeof value === 'object' && value !== null;
}

/**
 * A copy that shares with `like` every part that is equal in both, as most parts of a list's neighbours are.
 * `copies` keeps YAML's aliases from being expanded.
 */
export function compact<T>(value: T, like: unknown, copies: Map<unknown, unknown> = new Map()): T {
  // A string that the parser made is a view of the file's text, and would keep all of that in memory.
  if (typeof value === 'string') return (value === like ? like : JSON.parse(JSON.stringify(value))) as T;
  if (!isParts(value)) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const copy = (Array.isArray(value) ? value.slice() : { ...value }) as Parts;
  copies.set(value, copy);
  const other = isParts(like) && Array.isArray(like) === Array.isArray(value) ? like : undefined;
  const [names, otherNames] = [Object.keys(copy), Object.keys(other ?? {})];
  for (const name of names) copy[name] = compact(copy[name], other?.[name], copies);
  const isSame =
    names.length === otherNames.length &&
    names.every((name, index) => name === otherNames[index] && Object.is(copy[name], other?.[name]));
  return ((isSame && other) || copy) as T;
}
