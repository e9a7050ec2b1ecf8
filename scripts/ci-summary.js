// Ends a CI run with its counts. Arguments: Vitest's JSON report, then the names of the checks that failed.
import { existsSync, readFileSync } from 'node:fs';

const [report, ...failedChecks] = process.argv.slice(2);
const { numPassedTests = 0, numFailedTests = 0 } = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : {};

// A failed check counts as one failure, and so does a test run that failed outside any test.
const failed = numFailedTests + failedChecks.filter((name) => name !== 'tests' || numFailedTests === 0).length;
if (failedChecks.length > 0) console.log(`Failed checks: ${failedChecks.join(', ')}`);
console.log(`${numPassedTests} passed, ${failed} failed`);
process.exitCode = failed > 0 || numPassedTests === 0 ? 1 : 0;
