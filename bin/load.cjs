// Loads the bundle with V8's code cache, which Node 20 does not use by itself and which halves the start-up time.
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const bundle = join(__dirname, '..', 'dist', 'main.cjs');

exports.load = function load(file = bundle) {
  const source = readFileSync(file, 'latin1');
  // V8 checks only the source's length, so the cache is named by the build that it was made from.
  const cacheFile = join(dirname(file), `main.${/^\/\/ build (\w+)/.exec(source)?.[1]}.cache`);
  let cachedData;
  try {
    cachedData = readFileSync(cacheFile);
  } catch {
    // Without it, or with one from another Node, the start is only slower.
  }
  const script = new Script(`(function(module,exports,require,__filename,__dirname){${source}\n})`, {
    filename: file,
    cachedData,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(file), file, dirname(file));
  return { ...module.exports, script, cacheFile };
};
