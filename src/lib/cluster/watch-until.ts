import { PluginError } from '../errors.ts';
import type { Api, ListOptions } from './api.ts';

/** Watches a collection until `find` gives something. The Api's signal is the deadline. */
export async function watchUntil<T>(
  api: Api,
  path: string,
  options: ListOptions,
  find: (items: unknown[]) => T | undefined,
): Promise<T> {
  for await (const items of api.watch(path, options)) {
    const found = find(items);
    if (found !== undefined) return found;
  }
  throw new PluginError(`the watch of ${path} ended early`);
}
