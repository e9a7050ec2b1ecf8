// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from git.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { installIfNeeded, root, setUpWith } from './project.js';

await installIfNeeded();
await setUpWith(['scripts/build.js']);
undoGlobalLink();

/**
 * To prepare a git dependency, npm runs an install in its clone. Under --global, that one is global too, and links the
 * clone into the prefix. npm would then unpack the package through the link, and delete it with the clone.
 */
function undoGlobalLink() {
  const prefix = process.env.npm_config_global_prefix;
  if (!prefix || !basename(root).startsWith('git-clone')) return;
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'oc-windows');
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
