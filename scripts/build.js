// Bundles src/ into dist/ and writes oclif.manifest.json.
//   --check  fails if the manifest is stale, instead of writing it
//   --clean  also removes the recent chunks of earlier builds
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Plugin, settings } from '@oclif/core';
import { build } from 'esbuild';
import { bundledLicenses } from './licenses.js';
import { root } from './project.js';

const { values: options } = parseArgs({ options: { check: { type: 'boolean' }, clean: { type: 'boolean' } } });
const dist = join(root, 'dist');
const entries = ['commands', 'main'];
const started = new Date();
const keepOldChunksMs = options.clean ? 0 : 3_600_000;

const { outputFiles, metafile } = await bundle();
publish();
await updateManifest();
// Freshness is judged by this time, so an edit made during the build still counts as newer.
utimesSync(join(dist, 'main.js'), started, started);

async function bundle() {
  const { dependencies = {} } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  return build({
    absWorkingDir: root,
    entryPoints: entries.map((name) => `src/${name}.ts`),
    outdir: dist,
    entryNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minifyWhitespace: true,
    minifySyntax: true,
    // Native add-ons are optional to ssh2 and ws, and oclif wants TypeScript only to run from source.
    external: [...Object.keys(dependencies), '*.node', 'cpu-features', 'bufferutil', 'utf-8-validate', 'typescript'],
    // What bundled CommonJS expects to find.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    metafile: true,
    write: false,
    logLevel: 'error',
  }).catch((error) => {
    if (!error.errors) throw error;
    process.exit(1);
  });
}

/** A running command keeps working: chunks are named by their content, and only the entries are swapped. */
function publish() {
  mkdirSync(dist, { recursive: true });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  files.set('LICENSES.txt', bundledLicenses(Object.keys(metafile.inputs)));
  for (const name of entries) {
    const [chunk] = Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === `src/${name}.ts`);
    files.set(`${name}.js`, `export * from './${basename(chunk)}';\n`);
  }
  for (const [name, contents] of files) swapIn(join(dist, name), contents);
  for (const name of readdirSync(dist).filter((name) => !files.has(name))) {
    const written = statSync(join(dist, name), { throwIfNoEntry: false })?.mtimeMs;
    if (written < started - keepOldChunksMs) rmSync(join(dist, name), { force: true });
  }
}

async function updateManifest() {
  settings.enableAutoTranspile = false;
  const plugin = new Plugin({ root, ignoreManifest: true, errorOnManifestCreate: true, respectNoCacheDefault: true });
  await plugin.load();
  const path = join(root, 'oclif.manifest.json');
  const manifest = `${JSON.stringify(plugin.manifest, null, 2)}\n`;
  if (manifest === readFileSync(path, { encoding: 'utf8', flag: 'a+' })) return;
  if (options.check) {
    console.error('error: oclif.manifest.json is stale\n  Run `npm run build` and commit it.');
    process.exit(1);
  }
  swapIn(path, manifest);
}

function swapIn(path, contents) {
  const staged = join(dist, `.${basename(path)}.${process.pid}`);
  writeFileSync(staged, contents);
  renameSync(staged, path);
}
