import { ensureTools } from './tools.ts';

try {
  process.stderr.write(`lab: programs are in ${await ensureTools()}\n`);
} catch (error) {
  process.stderr.write(`lab: ${(error as Error).message}\n`);
  process.exitCode = 1;
}
