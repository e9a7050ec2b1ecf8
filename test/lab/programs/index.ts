export { brokenProgram, patchedProgram, readBuild, type Build, type Fault } from './executable.ts';
