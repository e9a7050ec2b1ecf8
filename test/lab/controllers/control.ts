import { ApiError } from '../api/client.ts';
import type { Mirror } from '../api/mirror.ts';
import type { Resource } from '../api/objects.ts';
import { type Handler, Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';

interface Source {
  listen(listener: () => void): void;
}

/** Calls `reconcile` for each object when it changes, and for all of them when one of `others` does. */
export function control<T extends Resource>(
  cluster: Cluster,
  objects: Mirror<T>,
  reconcile: (object: T) => ReturnType<Handler>,
  others: Source[] = [],
): Queue {
  const handle: Handler = async (uid) => {
    const object = objects.all().find(({ metadata }) => metadata.uid === uid);
    return object && reconcile(object);
  };
  const queue = new Queue(handle, report, cluster.signal);
  objects.listen(({ object }) => queue.add(object.metadata.uid));
  for (const source of others) source.listen(() => objects.all().forEach(({ metadata }) => queue.add(metadata.uid)));
  return queue;
}

export function every({ signal }: Cluster, intervalMs: number): Source {
  return {
    listen(listener) {
      const timer = setInterval(listener, intervalMs);
      signal.addEventListener('abort', () => clearInterval(timer));
    },
  };
}

/** Goes into a patch, so that one made from a stale copy is refused. */
export function unchanged({ metadata }: Resource): { resourceVersion: string } {
  return { resourceVersion: metadata.resourceVersion };
}

/** A lost race is ordinary, and is retried. Anything else is the lab's own fault, and must be seen. */
export function report(_key: string, error: Error): void {
  if (error instanceof ApiError && [404, 409].includes(error.code)) return;
  process.stderr.write(`lab: a controller failed, and will try again: ${error.message}\n`);
}
