import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { root } from './project.js';

/** Large libraries that `status` and the help do without. Each gets a file of its own, read only when it is needed. */
const apart = [
  '@peculiar/x509',
  'csv-parse/sync',
  'inquirer',
  'json-p3',
  'log-update',
  'socks',
  'ssh2-sftp-client',
  'tar-stream',
  'ws',
];
const fileOf = (library) => `${library.replace(/\W+/g, '-').replace(/^-/, '')}.cjs`;

const common = {
  absWorkingDir: root,
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  // A script that is run from a code cache cannot use import().
  supported: { 'dynamic-import': false },
  // Native add-ons are optional to ssh2 and ws, and oclif wants TypeScript only to run from source.
  external: ['*.node', 'cpu-features', 'bufferutil', 'utf-8-validate', 'typescript'],
  // npm has checked Node's version, and oclif would load semver to do it again.
  define: { 'import.meta.dirname': '__dirname', 'process.env.OCLIF_DISABLE_ENGINE_WARNING': '"1"' },
  metafile: true,
  write: false,
  logLevel: 'error',
};

const keepApart = {
  name: 'keep-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[@\w]/ }, ({ path }) =>
      apart.includes(path) ? { path: `./${fileOf(path)}`, external: true } : undefined,
    ),
};

/** The first localeCompare loads ICU's collator, which takes 7 ms, and oclif calls it only to sort command ids. */
const plainSort = {
  name: 'plain-sort',
  setup: ({ onLoad }) =>
    onLoad({ filter: /@oclif.core.lib.config.plugin\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace('a.id.localeCompare(b.id)', '(a.id < b.id ? -1 : 1)'),
    })),
};

/** All of src/ as one CommonJS text. What the source imports lazily is still only evaluated when it is needed. */
export async function bundle(plugins = []) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: ['src/main.ts'],
    plugins: [keepApart, plainSort, ...plugins],
  });
  // The loader reads it as Latin-1, which is quicker. esbuild leaves other characters only in regular expressions.
  const text = outputFiles[0].text.replace(
    /[^\0-\x7f]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const id = createHash('sha256').update(text).digest('hex').slice(0, 12);
  return { text: `// build ${id}\n${text}`, id, inputs: Object.keys(metafile.inputs) };
}

export function bundleLibraries() {
  return Promise.all(
    apart.map(async (library) => {
      // The importer takes the whole of what it gets for the default export.
      const contents = `const all = require('${library}'); module.exports = all.__esModule && all.default ? Object.assign(all.default, all) : all;`;
      const { outputFiles, metafile } = await build({ ...common, stdin: { contents, resolveDir: root } });
      return { name: fileOf(library), text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
    }),
  );
}
