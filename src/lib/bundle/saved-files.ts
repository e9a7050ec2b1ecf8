import { basename, resolve } from 'node:path';
import { UsageError } from '../errors.ts';
import { labels } from '../fleet/model/names.ts';
import { Unreadable } from './archives.ts';
import { contentOf, serviceNamedBy } from './content.ts';
import { requireFits } from './limits.ts';
import { readOperatorLog, readServiceLog, type SavedServiceLog } from './logs.ts';
import { mayConcernWindows, type Place, placeOf, wantedKinds } from './must-gather.ts';
import { labelOf, nodeOfPod, type SavedObject } from './objects.ts';
import { objectsIn } from './objects-file.ts';
import { BundleFiles } from './read.ts';
import { SavedAt } from './saved-at.ts';
import type { UnusedFile } from './unused.ts';
import { type SavedFile, type Visitor, walk } from './walk.ts';

const notNeeded = 'no check reads it';

/** Everything that was found in a folder, an archive or a file. */
export class SavedFiles implements Visitor {
  readonly bundle: BundleFiles = new BundleFiles();
  readonly objects: SavedObject[] = [];
  /** The kinds that were saved with `oc get`, which is taken to have listed them all. */
  readonly listed: Set<string> = new Set();
  /** By kind, the namespaces for which a must-gather has it. The empty one stands for the cluster. */
  readonly gathered: Map<string, Set<string>> = new Map();
  readonly logs: Record<'current' | 'previous', string[][]> = { current: [], previous: [] };
  readonly serviceLogs: SavedServiceLog[] = [];
  readonly savedAt: SavedAt = new SavedAt();
  readonly used: string[] = [];
  readonly unused: UnusedFile[] = [];
  readonly warnings: string[] = [];
  /** Whether these concern Windows is known only once the Nodes have been read. */
  readonly #held: { path: string; kind: string; content: Buffer }[] = [];
  readonly #top: string;

  private constructor(given: string) {
    // The names of the folders above the one that was given mean nothing.
    this.#top = basename(resolve(given));
  }

  static async read(given: string): Promise<SavedFiles> {
    const saved = new SavedFiles(given);
    await walk(given, saved);
    await saved.#takeHeld('Pod', saved.windowsNodes());
    await saved.#takeHeld('Event', [...saved.windowsNodes(), ...saved.#unscheduledPods()]);
    return saved;
  }

  wants(path: string, size?: number): boolean {
    if (this.bundle.isForPeople(path)) return false;
    if (BundleFiles.mayHave(path)) requireFits(path, size);
    return this.#placeOf(path)?.holds !== 'nothing' || this.#passOver(path, notNeeded);
  }

  async take(file: SavedFile): Promise<void> {
    if (await this.bundle.take(file)) return;
    const { path } = file;
    const place = file.isAlone ? undefined : this.#placeOf(path);
    if (place?.holds === 'objects') return this.#takeGathered(file, place);
    const content = contentOf(file);
    if (content.is === 'empty') return void this.#passOver(path, 'it is empty');
    const service = place?.holds === 'service log' ? serviceNamedBy(path) : undefined;
    if (place?.holds === 'operator log' || (!service && content.is === 'operator log'))
      this.logs[/previous[^/]*$/i.test(path) ? 'previous' : 'current'].push(await readOperatorLog(file));
    else if (service) this.serviceLogs.push(...(await readServiceLog(file, service, false)));
    else if (content.is === 'service log')
      this.serviceLogs.push(...(await readServiceLog(file, content.service, place === undefined)));
    else if (content.is === 'objects') return this.#takeObjects(path, file.bounded(), true);
    else if (content.is === 'table')
      throw new Unreadable('it is a table or a description, as oc get and oc describe print for people', {
        hints: ['Save it again with -o yaml, as in: oc get nodes,machines,events -A -o yaml'],
      });
    else
      return void this.#passOver(
        path,
        'it is neither Kubernetes objects nor a log of the operator or a Windows service',
      );
    this.used.push(path);
  }

  cannotRead(path: string, reason: string): void {
    // With half of an archive, whatever is in the other half would seem to be missing from the cluster.
    if (this.used.some((each) => each.startsWith(`${path}/`)))
      throw new UsageError(`cannot read all of ${path}: ${reason}`, {
        hints: ['Get it again, or move it out of the folder.'],
      });
    const hint = reason.includes('oc describe') ? '. Save it again with -o yaml' : '';
    this.unused.push({ path, reason: `${reason}${hint}`, isProblem: true });
  }

  windowsNodes(): string[] {
    const isWindows = (object: SavedObject): boolean =>
      object.kind === 'Node' && labelOf(object, labels.os) === 'windows';
    return [...new Set(this.objects.filter(isWindows).map(({ metadata }) => metadata.name))];
  }

  #unscheduledPods(): string[] {
    return this.objects
      .filter((object) => object.kind === 'Pod' && !nodeOfPod(object))
      .map(({ metadata }) => metadata.name);
  }

  #placeOf(path: string): Place | undefined {
    return placeOf(`${this.#top}/${path}`);
  }

  #passOver(path: string, reason: string): false {
    this.unused.push({ path, reason, isProblem: false });
    return false;
  }

  async #takeGathered(file: SavedFile, { kind, namespace = '' }: Place & { holds: 'objects' }): Promise<void> {
    const content = await file.whole();
    if (content.length === 0) return void this.#passOver(file.path, 'it is empty');
    if (mayConcernWindows(kind, content, [])) await this.#takeObjects(file.path, [content], false);
    else if (kind === 'Pod' || kind === 'Event') this.#held.push({ path: file.path, kind, content });
    else this.#passOver(file.path, 'nothing in it concerns Windows');
    this.gathered.set(kind, (this.gathered.get(kind) ?? new Set<string>()).add(namespace));
  }

  async #takeHeld(kind: string, names: readonly string[]): Promise<void> {
    for (const { path, content } of this.#held.filter((held) => held.kind === kind)) {
      try {
        if (mayConcernWindows(kind, content, names)) await this.#takeObjects(path, [content], false);
        else this.#passOver(path, 'nothing in it concerns Windows');
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        this.cannotRead(path, error.message);
      }
    }
  }

  async #takeObjects(path: string, content: AsyncIterable<Buffer> | Buffer[], isLoose: boolean): Promise<void> {
    const { objects, kinds, times, isCutShort } = await objectsIn(content);
    this.savedAt.note(times);
    for (const object of objects) this.objects.push(object);
    if (isLoose) for (const kind of kinds) this.listed.add(kind);
    if (isCutShort) this.warnings.push(`${path} seems to be cut short, so what it lacks may be reported as missing`);
    if (kinds.some((kind) => wantedKinds.has(kind))) this.used.push(path);
    else
      this.#passOver(path, kinds.length > 0 ? `no check reads ${kinds.join(' or ')}` : 'it has no Kubernetes objects');
  }
}
