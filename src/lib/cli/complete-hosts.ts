import { connect } from '../cluster/connect.ts';
import { readFleet } from '../cluster/fleet.ts';
import { usualNamespace } from '../cluster/operator.ts';

/** A shell is waiting, so a slow or absent cluster only means no names. */
export async function hostNames(words: readonly string[]): Promise<string[]> {
  const valueOf = (flag: string): string | undefined =>
    words.findLast((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1) ??
    (words.includes(flag) ? words[words.lastIndexOf(flag) + 1] : undefined);
  try {
    const api = connect({
      kubeconfig: valueOf('--kubeconfig'),
      context: valueOf('--context'),
      signal: AbortSignal.timeout(3000),
    });
    const { hosts } = await readFleet(api, valueOf('-n') ?? valueOf('--namespace') ?? usualNamespace).finally(() =>
      api.close(),
    );
    return [...new Set(hosts.flatMap(({ name, machine }) => [name, machine?.name ?? name]))];
  } catch {
    return [];
  }
}
