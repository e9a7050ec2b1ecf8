import { CORE_SCHEMA, loadAll, type State, YAMLException } from 'js-yaml';
import { Unreadable } from './archives.ts';
import { outline } from './cuts.ts';

/** Whatever walks an object goes down it by recursion. Kubernetes' deepest objects have under 100 levels. */
const mostLevels = 1000;

/** What a YAML document has defined so far: js-yaml's own tables of anchors and of `%TAG` handles. */
export interface Definitions {
  anchorMap: object;
  tagMap: object;
}

export type Parsed = { documents: unknown[]; definitions?: Definitions } | { mistake: YAMLException };

export function depthProblem(json: string): string | undefined {
  return outline(json).deepest > mostLevels ? `nested more than ${mostLevels} levels deep` : undefined;
}

export function saveAgain(problem: string): Unreadable {
  return new Unreadable(`it is ${problem}`, { hints: ['Save it again with: oc get KINDS -A -o yaml'] });
}

/** JSON, or else YAML. `earlier` are the definitions of the first document, if that began before this text. */
export function parseText(text: string, earlier?: Definitions): Parsed {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return parseYaml(text, earlier);
  }
  const problem = depthProblem(text);
  if (problem) throw saveAgain(problem);
  return { documents: [json], definitions: earlier };
}

/** js-yaml, because yaml takes ten times as long. */
function parseYaml(text: string, earlier?: Definitions): Parsed {
  let parser: (State & Definitions) | undefined;
  // js-yaml has no option for definitions, but it shows its state to a listener.
  const listener = (_: unknown, state: State): void => {
    if (parser) return;
    parser = state as State & Definitions;
    Object.assign(parser.anchorMap, earlier?.anchorMap);
    Object.assign(parser.tagMap, earlier?.tagMap);
  };
  try {
    const documents = loadAll(text, undefined, { schema: CORE_SCHEMA, json: true, listener });
    return { documents, definitions: parser && { anchorMap: parser.anchorMap, tagMap: parser.tagMap } };
  } catch (error) {
    if (error instanceof YAMLException) return { mistake: error };
    throw error;
  }
}
