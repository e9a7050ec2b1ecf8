import type { Run } from '../actions/run.ts';
import type { Host } from '../fleet/model.ts';
import { type Choice, chooseHosts } from './selection.ts';
export function chooseOrPropose(run: Run, choice: Choice, _file?: string): Promise<Host[]> { return chooseHosts(run.context, run.snapshot, choice); }
export const chooseUnlessRemoved = chooseOrPropose;
