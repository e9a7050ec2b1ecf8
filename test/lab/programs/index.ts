export { brokenProgram, patchedProgram } from './executable.ts';
