// A small plugin on the real base, for what only a whole process shows: signals, pipes and exit codes.
import { runAndExit } from '../../../../src/lib/cli/dispatch.ts';
import { setClient } from '../../../../src/lib/invocation.ts';
import { COMMANDS } from './commands.ts';

setClient('kubectl');
await runAndExit(import.meta.dirname, () => Promise.resolve(COMMANDS));
