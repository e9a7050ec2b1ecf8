import * as v from 'valibot';
import { PluginError, UsageError } from '../errors.ts';
import { hostReportSchema } from '../fleet/model/host-report.ts';
import type { Read } from '../fleet/model/objects.ts';
import { keyFactsSchema, NotServed, type RawCluster, type RawParts } from '../fleet/model/snapshot.ts';
import { tryParseJson } from '../fleet/parse/schema.ts';
import { pluginCommand } from '../invocation.ts';
import { decodeText } from '../text.ts';
import { bundleKind, bundleVersion, manifestName, nodesName, partFile, summaryName } from './format.ts';
import { depthProblem } from './parse-text.ts';
import type { SavedFile } from './walk.ts';

const list = v.array(v.unknown());
const partSchemas: { [K in keyof RawParts]: v.GenericSchema<unknown, RawParts[K]> } = {
  operator: v.nullable(
    v.object({
      deployment: v.unknown(),
      pods: list,
      configMaps: list,
      relays: v.optional(list),
      statedVersion: v.optional(v.string()),
      clusterServiceVersions: v.optional(list),
    }),
  ),
  ...{ machines: list, csrs: list, leases: list, healthChecks: list, pods: list, budgets: list, mirrorSets: list },
  ...{
    infrastructure: v.unknown(),
    network: v.unknown(),
    networkOperator: v.unknown(),
    clusterVersion: v.unknown(),
    apiVersion: v.unknown(),
    namespace: v.unknown(),
    endpoints: v.unknown(),
  },
  key: keyFactsSchema,
  userData: v.picklist(['fresh', 'stale', 'missing']),
  log: v.string(),
  previousLog: v.string(),
  ...{ podEvents: list, hostEvents: list, runtimeClasses: list, machineSets: list, clusterApiMachines: list },
  proxy: v.unknown(),
  services: list,
  serviceLogs: v.array(v.object({ host: v.optional(v.string()), service: v.string(), text: v.string() })),
  reports: v.record(v.string(), hostReportSchema),
};

const partNames = Object.keys(partSchemas) as (keyof RawParts)[];
const dataFiles = [nodesName, ...partNames.map(partFile)];

/** The files of a bundle, which someone may have unpacked, or packed again in another order or below a folder. */
export class BundleFiles {
  /** By path. */
  readonly #texts = new Map<string, string>();
  readonly #summaries = new Set<string>();
  /** The folders that have a manifest, each with its last slash. */
  readonly #roots: string[] = [];

  static mayHave(path: string): boolean {
    return isManifest(path) || dataFiles.some((name) => `/${path}`.endsWith(`/${name}`));
  }

  /** Whether it is one of a bundle's copies for people to read. The checks have the same facts in its parts. */
  isForPeople(path: string): boolean {
    if (`/${path}`.endsWith(`/${summaryName}`)) this.#summaries.add(path);
    return this.#roots.some(
      (root) => path.startsWith(root) && /^(summary\.txt$|operator[\w.-]*\.log$|hosts\/)/.test(path.slice(root.length)),
    );
  }

  /** Says whether the file is a bundle's. Someone's own `cluster/nodes.json` is not. */
  async take(file: SavedFile): Promise<boolean> {
    const { path, head } = file;
    if (!BundleFiles.mayHave(path)) return false;
    const start = decodeText(head);
    const isOurs = isManifest(path)
      ? start.includes(bundleKind)
      : /^\s*\{\s*"(value|error|now)"/.test(start) || this.#roots.some((root) => path.startsWith(`${root}cluster/`));
    if (!isOurs) return false;
    if (isManifest(path)) this.#roots.push(path.slice(0, -manifestName.length));
    this.#texts.set(path, decodeText(await file.whole()));
    return true;
  }

  /** Undefined when there was no bundle. */
  toCluster(given: string): RawCluster | undefined {
    if (this.#texts.size === 0) return undefined;
    const refuse = (reason: string, hint = `Make it again with: ${pluginCommand('gather')}`): never => {
      throw new UsageError(`cannot read ${given}: ${reason}`, { hints: [hint] });
    };
    const [root = '', ...others] = this.#roots;
    if (others.length > 0)
      refuse(
        `it has ${this.#roots.length} bundles`,
        `Give --from one of them: ${this.#roots.map((each) => each.slice(0, -1) || '.').join(', ')}`,
      );
    const parse = <T extends object>(name: string, schema: v.GenericSchema<unknown, T>): T => {
      const json = this.#texts.get(`${root}${name}`) ?? '';
      const problem = depthProblem(json);
      if (problem) refuse(`its ${name} is ${problem}`);
      return tryParseJson(schema, json) ?? refuse(`its ${name} is missing or damaged`);
    };
    const { version } = parse(manifestName, v.object({ kind: v.literal(bundleKind), version: v.number() }));
    if (version > bundleVersion) refuse(`it has format ${version}, which needs a newer plugin`, 'Upgrade the plugin.');
    if (!this.#summaries.has(`${root}${summaryName}`)) refuse(`it is cut short, or has lost its ${summaryName}`);
    const present = partNames.filter((name) => this.#texts.has(`${root}${partFile(name)}`));
    const parts = present.map((name): [string, Read<unknown>] => {
      const read = parse(
        partFile(name),
        v.union([v.object({ error: v.string(), notServed: v.boolean() }), v.object({ value: partSchemas[name] })]),
      );
      return [name, 'error' in read ? { error: new (read.notServed ? NotServed : PluginError)(read.error) } : read];
    });
    const { now, value: nodes } = parse(nodesName, v.object({ now: v.number(), value: list }));
    return { now, nodes, parts: Object.fromEntries(parts) };
  }
}

function isManifest(path: string): boolean {
  return `/${path}`.endsWith(`/${manifestName}`);
}
