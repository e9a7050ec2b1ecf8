export { WindowsError } from './errors.ts';
export type * from './host.ts';
export { startHost } from './start-host.ts';
