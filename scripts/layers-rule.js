import { dirname, join, relative, sep } from 'node:path';
import { root } from './project.js';

/** What each layer may import besides itself and `shared`, the files directly in src/lib/. */
const mayImport = {
  shared: [],
  fleet: [],
  checks: ['fleet'],
  cluster: ['fleet'],
  host: ['fleet', 'cluster'],
  payload: ['fleet', 'cluster'],
  actions: ['fleet', 'checks', 'cluster', 'host', 'payload'],
  bundle: ['fleet'],
  inventory: [],
  cli: ['bundle', 'inventory', 'fleet', 'checks', 'cluster', 'host', 'payload', 'actions'],
  commands: ['fleet', 'checks', 'cluster', 'host', 'payload', 'actions', 'cli'],
  lab: [],
};

const libraryOwners = { '@kubernetes/client-node': 'cluster', ssh2: 'host', 'ssh2-sftp-client': 'host' };
const pureLayers = ['fleet', 'checks'];
const inputOutput = /^node:(fs|child_process|https?|http2|tls|dns|dgram|readline)(\/|$)/;

/** An ESLint rule that holds the direction of imports. Types may cross, since they load nothing. */
export const layers = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const check = ({ source, importKind, exportKind }) => {
      if (typeof source?.value !== 'string') return;
      const message = breach(context.filename, source.value, importKind === 'type' || exportKind === 'type');
      if (message) context.report({ node: source, message });
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};

function breach(file, specifier, typesOnly) {
  const from = layerOf(file);
  if (from === 'other') return undefined;
  if (!specifier.startsWith('.')) return typesOnly || from === 'lab' ? undefined : libraryBreach(from, specifier);

  const to = layerOf(join(dirname(file), specifier));
  if (from === 'lab') return ['lab', 'other'].includes(to) ? undefined : 'the lab shares no code with src/';
  if (to === 'lab') return 'src/ knows nothing of the lab';
  if (typesOnly || [from, 'shared', 'other'].includes(to) || mayImport[from]?.includes(to)) return undefined;
  return `${from} may not import ${to}`;
}

function libraryBreach(from, specifier) {
  const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
  const owner = libraryOwners[name];
  if (owner && owner !== from) return `only ${owner} may import ${name}`;
  return pureLayers.includes(from) && inputOutput.test(specifier) ? `${from} does no I/O` : undefined;
}

function layerOf(file) {
  const [top, second, third, ...deeper] = relative(root, file).split(sep);
  if (top === 'test' && second === 'lab') return 'lab';
  if (top !== 'src') return 'other';
  if (second !== 'lib') return 'commands';
  return deeper.length === 0 ? 'shared' : third;
}
