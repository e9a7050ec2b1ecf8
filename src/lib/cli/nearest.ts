import { distance } from 'fastest-levenshtein';

/** The hint for a mistyped command or flag, if one of `known` is near enough. */
export function didYouMean(typed: string, known: readonly string[], spell: (name: string) => string): string[] {
  const word = typed.toLowerCase();
  const [nearest] = known
    .map((name) => ({ name, edits: word.length > 2 && name.includes(word) ? 1 : distance(word, name) }))
    .filter(({ edits }) => edits <= Math.min(3, Math.ceil(word.length / 3)))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? [`Did you mean: ${spell(nearest.name)}`] : [];
}
