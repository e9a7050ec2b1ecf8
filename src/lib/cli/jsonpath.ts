import { jsonpath, JSONPathError, type JSONPathQuery, type JSONValue } from 'json-p3';
import { UsageError } from '../errors.ts';

type Piece = string | { query: JSONPathQuery; fromRoot: boolean; body?: Piece[] };

/** kubectl's templates: text, `{.a.b}`, `{"\n"}` and `{range …}…{end}`. The paths themselves are standard JSONPath. */
export function parseTemplate(template: string): Piece[] {
  const refuse = (reason: string): never => {
    throw new UsageError(`cannot read the JSONPath template "${template}": ${reason}`, {
      hints: [`For example: -o jsonpath='{.hosts[*].name}'`],
    });
  };
  const open: Piece[][] = [[]];
  for (const [text, inner] of template.matchAll(/\{((?:"(?:\\.|[^"\\])*"|'[^']*'|[^{}"'])*)\}|[^{]+|\{/g)) {
    const action = inner?.trim();
    const pieces = open.at(-1) ?? [];
    try {
      if (action === undefined) pieces.push(text === '{' ? refuse('a { is not closed') : text);
      else if (action === 'end') open.length = open.length > 1 ? open.length - 1 : refuse('an {end} has no {range}');
      else if (/^["']/.test(action)) pieces.push(JSON.parse(`"${action.slice(1, -1)}"`) as string);
      else if (action.startsWith('range ')) {
        const body: Piece[] = [];
        pieces.push({ ...compile(action.slice('range '.length).trim()), body });
        open.push(body);
      } else pieces.push(compile(action));
    } catch (error) {
      if (error instanceof JSONPathError || error instanceof SyntaxError) refuse(`{${action}} is not valid`);
      throw error;
    }
  }
  return open.length === 1 && open[0]?.length
    ? open[0]
    : refuse(open.length > 1 ? 'a {range} has no {end}' : 'it is empty');
}

function compile(path: string): { query: JSONPathQuery; fromRoot: boolean } {
  const rest = path
    .replace(/^[$@]/, '')
    .replace(/^\.$/, '')
    .replace(/^(?=\w)/, '.')
    .replace(/(?<!\.)\.\[/g, '[');
  return { query: jsonpath.compile(`$${rest}`), fromRoot: path.startsWith('$') };
}

export function render(pieces: readonly Piece[], root: unknown, current: unknown = root): string {
  const renderPiece = (piece: Piece): string => {
    if (typeof piece === 'string') return piece;
    const { query, fromRoot, body } = piece;
    const values = query.query((fromRoot ? root : current) as JSONValue).values();
    if (body) return values.map((value) => render(body, root, value)).join('');
    return values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value))).join(' ');
  };
  return pieces.map(renderPiece).join('');
}
