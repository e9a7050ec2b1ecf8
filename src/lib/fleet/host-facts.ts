import * as v from 'valibot';

const serviceSchema = v.object({
  name: v.string(),
  /** As Win32_Service has it, in any language: `Running`, `Stopped`, `Stop Pending`. */
  state: v.string(),
  command: v.string(),
  description: v.string(),
  startMode: v.string(),
  exitCode: v.number(),
  dependencies: v.array(v.string()),
});

const fileSchema = v.object({
  path: v.string(),
  sha256: v.string(),
  /** base64, for a generated file whose hash differs. It may hold secrets. */
  content: v.optional(v.string()),
});

export const hostFactsSchema = v.object({
  hostname: v.string(),
  domain: v.string(),
  build: v.number(),
  bootTime: v.number(),
  administrator: v.boolean(),
  containersFeature: v.boolean(),
  freeBytes: v.number(),
  /** Those of the files asked about that exist. */
  files: v.array(fileSchema),
  missingFolders: v.array(v.string()),
  listedFiles: v.array(v.string()),
  /** The services asked about, and any other that is marked as OpenShift's. */
  services: v.array(serviceSchema),
  /** Machine-wide variables. A proxy's may hold a password. */
  environment: v.record(v.string(), v.string()),
  staged: v.array(fileSchema),
  /** An earlier run replaced files, and was cut off before it had checked them. */
  unfinishedSwap: v.boolean(),
});

export type HostService = v.InferOutput<typeof serviceSchema>;
export type HostFacts = v.InferOutput<typeof hostFactsSchema>;

/** Windows compares paths and the names of services and computers without regard to case. */
export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function includesName(names: readonly string[], name: string): boolean {
  return names.some((each) => sameName(each, name));
}

export function serviceOn(facts: HostFacts, name: string): HostService | undefined {
  return facts.services.find((service) => sameName(service.name, name));
}

export function isRunning(facts: HostFacts, name: string): boolean {
  return serviceOn(facts, name)?.state === 'Running';
}
