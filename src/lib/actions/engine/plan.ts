import type { Identity } from '../planning/observed.ts';
import type { Change, Invariant } from './action.ts';

export interface Plan {
  changes: Change[];
  warnings: readonly string[];
  messages: readonly string[];
  invariants: readonly Invariant[];
  identities: readonly Identity[];
  isDone?: boolean;
}

export function isDisruptive({ changes }: Plan): boolean {
  return changes.some(({ disruptive }) => disruptive);
}

export function describePlan(
  name: string,
  changes: readonly Pick<Change, 'summary' | 'details' | 'disruptive'>[],
): string {
  const lines = changes.flatMap(({ summary, details = [], disruptive }, index) => [
    `${String(index + 1).padStart(3)}. ${summary}${disruptive ? ' (disruptive)' : ''}`,
    ...details.map((detail) => `       ${detail}`),
  ]);
  return [`Plan for ${name}:`, ...lines].join('\n');
}
