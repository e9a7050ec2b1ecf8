// Runs a script with the dependencies, a fresh build and the lab's programs in place, even on a fresh clone.
import { buildIfNeeded, installIfNeeded, runNode, setUpWith } from './project.js';

await installIfNeeded();
await buildIfNeeded();
await setUpWith(['--import', 'tsx', 'test/lab/setup.ts']);

const args = process.argv.slice(2);
// tsx as a loader, since its own command would put one more process between Ctrl-C and the lab.
process.exitCode = await runNode(args[0].endsWith('.ts') ? ['--import', 'tsx', ...args] : args);
