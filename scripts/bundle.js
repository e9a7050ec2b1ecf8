import { createHash } from 'node:crypto';
import { build } from 'esbuild';
import { root } from './project.js';

/** All of src/ as one CommonJS text. What the source imports lazily is still only evaluated when it is needed. */
export async function bundle(plugins = []) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['src/main.ts'],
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
    plugins,
  });
  // The loader reads it as Latin-1, which is quicker. esbuild leaves other characters only in regular expressions.
  const text = outputFiles[0].text.replace(
    /[^\0-\x7f]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const id = createHash('sha256').update(text).digest('hex').slice(0, 12);
  return { text: `// build ${id}\n${text}`, id, inputs: Object.keys(metafile.inputs) };
}
