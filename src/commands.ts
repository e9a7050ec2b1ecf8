import type { Commands } from './lib/cli/dispatch.ts';

/** Every command by its id, in which a colon stands for a space: `payload:fetch`. */
export const COMMANDS: Commands = {};
