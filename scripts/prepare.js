// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from git.
import { installIfNeeded, setUpWith } from './project.js';

await installIfNeeded();
await setUpWith(['scripts/build.js']);
