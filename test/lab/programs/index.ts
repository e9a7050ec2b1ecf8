export { brokenProgram, patchedProgram, readBuild } from './executable.ts';
