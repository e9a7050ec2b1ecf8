// Vitest runs this once before the lab's tests, however they were started.
export { buildIfNeeded as setup } from '../../scripts/project.js';
