import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { root } from './project.js';

/** Large libraries that `status` and the help do without. Each gets a file of its own, read only when it is needed. */
const apart = [
  '@peculiar/x509',
  'csv-parse/sync',
  'inquirer',
  'js-yaml',
  'json-p3',
  'log-update',
  'socks',
  'ssh2',
  'ssh2-sftp-client',
  'tar-stream',
  'ws',
  'yauzl',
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
  define: { 'import.meta.dirname': '__dirname' },
  metafile: true,
  write: false,
  logLevel: 'error',
};

const keepApart = {
  name: 'keep-apart',
  setup: ({ onResolve }) =>
    // In a library's own file, the entry point is stdin. The other libraries stay apart from it too.
    onResolve({ filter: /^[@\w]/ }, ({ path, importer }) =>
      apart.includes(path) && importer !== '<stdin>' ? { path: `./${fileOf(path)}`, external: true } : undefined,
    ),
};

/** cli-table3 measures each cell several times, and string-width searches even plain ASCII for emoji. */
const quickStringWidth = {
  name: 'quick-string-width',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^string-width$/ }, ({ path, importer }) =>
      /cli-table3|table\.ts$/.test(importer) ? { path, namespace: 'quick' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'quick' }, () => ({
      contents: `module.exports = (text) => /^[ -~]*$/.test(text) ? text.length : require('string-width')(text);`,
      resolveDir: root,
    }));
  },
};

/**
 * What client-node's KubeConfig imports for the methods that we never call: its YAML loader, generated API clients,
 * proxy agents and auth providers. They are 900 KB, and would add 100 ms to every start.
 */
const unusedByKubeConfig =
  /^(js-yaml|node-fetch|\.\/gen\/index\.js|hpagent|socks-proxy-agent|jsonpath-plus|openid-client|rfc4648)$/;

/** oclif imports these to find commands by their files, and to warn of a Node far older than any that we run on. */
const unusedByOclif = /^(tinyglobby|semver)$/;

const leaveOutUnused = {
  name: 'leave-out-unused',
  setup({ onResolve, onLoad }) {
    const leaveOut = (filter, library) =>
      onResolve({ filter }, ({ path, importer }) =>
        library.test(importer) ? { path, namespace: 'left-out' } : undefined,
      );
    leaveOut(unusedByKubeConfig, /@kubernetes.client-node/);
    leaveOut(unusedByOclif, /@oclif.core/);
    onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'module.exports = {};' }));
  },
};

/** oclif sorts the commands with `localeCompare`, whose first call takes 10 ms. Their names are plain ASCII. */
const quickCommandSort = {
  name: 'quick-command-sort',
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
    plugins: [leaveOutUnused, quickCommandSort, keepApart, quickStringWidth, ...plugins],
  });
  // The loader reads it as Latin-1, which is quicker. esbuild leaves other characters only in regular expressions.
  const text = outputFiles[0].text.replace(
    /[^\0-\x7f]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const inputs = Object.keys(metafile.inputs);
  checkKeptApart(metafile);
  return { text, inputs };
}

/** A library that is renamed, or imported by another path, would slow every start unnoticed. */
function checkKeptApart({ outputs }) {
  const imported = Object.values(outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  const unused = apart.filter((library) => !imported.includes(`./${fileOf(library)}`));
  if (unused.length > 0) throw new Error(`nothing imports ${unused.join(', ')}: correct the list in scripts/bundle.js`);
}

export function bundleLibraries() {
  return Promise.all(
    apart.map(async (library) => {
      // The importer takes the whole of what it gets for the default export.
      const contents = `const all = require('${library}'); module.exports = all.__esModule && all.default ? Object.assign(all.default, all) : all;`;
      const { outputFiles, metafile } = await build({
        ...common,
        stdin: { contents, resolveDir: root },
        plugins: [keepApart],
      });
      return { name: fileOf(library), text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
    }),
  );
}
