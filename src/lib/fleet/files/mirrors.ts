import type { Contract } from '../contract.ts';
import type { GeneratedFile } from '../wanted-files.ts';
import type { MirrorRule, Mirrors } from './inputs.ts';
import { sameLines } from './meaning.ts';
import { folders } from './places.ts';

interface Mirror {
  /** A registry, and the path below it that containerd puts before an image's own. */
  location: string;
  byTag: boolean;
  login?: string;
}

interface Form {
  contactsSource: boolean;
  apiPaths: boolean;
}

/** One `hosts.toml` for each mirrored registry. containerd reads them at every pull. */
export function mirrorFiles(contract: Contract, { rules, logins }: Mirrors): GeneratedFile[] {
  const registries = new Set(rules.map(({ source }) => registryOf(source)));
  return [...registries]
    .filter(canBeMirrored)
    .sort()
    .map((registry) => {
      const own = rules.filter(({ source }) => registryOf(source) === registry);
      const mirrors = mirrorsOf(own, logins);
      const wanted = { contactsSource: !own.some(forbidsSource), apiPaths: true };
      const accepted = operatorForms(contract, own).map((form) => hostsToml(registry, mirrors, form));
      return {
        kind: 'generated',
        // A Windows folder's name cannot have a colon, so containerd looks for `host_port_`.
        target: `${folders.registries}\\${registry.replace(/:(\d+)$/, '_$1_')}\\hosts.toml`,
        services: [],
        content: hostsToml(registry, mirrors, wanted),
        matches: (existing) => accepted.some((content) => sameLines(content, existing)),
      };
    });
}

function registryOf(location: string): string {
  return location.replace(/\/.*/s, '');
}

/** containerd has no wildcard sources, and Windows could not name their folder. */
function canBeMirrored(registry: string): boolean {
  return /^[a-z\d][a-z\d.-]*(?::\d+)?$/i.test(registry);
}

function forbidsSource({ sourcePolicy }: MirrorRule): boolean {
  return sourcePolicy === 'NeverContactSource';
}

/** Where one rule forbids the source and another has no policy, the operator follows whichever it happens to see first. */
function operatorForms(contract: Contract, rules: readonly MirrorRule[]): Form[] {
  const undecided = rules.some(({ sourcePolicy }) => !sourcePolicy);
  const policies = rules.some(forbidsSource) ? [false, ...(undecided ? [true] : [])] : [true];
  const styles = contract.mirrorApiPaths ? [true] : [true, false];
  return policies.flatMap((contactsSource) => styles.map((apiPaths) => ({ contactsSource, apiPaths })));
}

function mirrorsOf(rules: readonly MirrorRule[], logins: Mirrors['logins']): Mirror[] {
  const all = rules.flatMap(({ source, mirrors, byTag }) =>
    mirrors.map((mirror) => ({ location: withoutSharedEnd(mirror, source), byTag })),
  );
  return [...new Set(all.map(({ location }) => location))].sort().map((location) => ({
    location,
    byTag: all.some((mirror) => mirror.location === location && mirror.byTag),
    login: logins.get(registryOf(location)),
  }));
}

/** containerd appends the image's own path, so the part that the mirror repeats from it must go. */
function withoutSharedEnd(mirror: string, source: string): string {
  const parts = mirror.split('/');
  const sourceParts = source.split('/');
  while (parts.length > 1 && parts.at(-1) === sourceParts.pop()) parts.pop();
  return parts.join('/');
}

function hostsToml(registry: string, mirrors: readonly Mirror[], { contactsSource, apiPaths }: Form): Buffer {
  const [first] = mirrors;
  if (!first) return Buffer.alloc(0);
  const url = (location: string): string =>
    JSON.stringify(`https://${apiPaths ? location.replace(/^[^/]*/, '$&/v2') : location}`);
  const lines = [`server = ${url(contactsSource ? registry : first.location)}`];
  if (apiPaths) lines.push('', 'override_path = true');
  for (const { location, byTag, login } of mirrors) {
    lines.push('', `[host.${url(location)}]`, `  capabilities = ${byTag ? '["pull", "resolve"]' : '["pull"]'}`);
    if (apiPaths) lines.push('  override_path = true');
    if (login !== undefined) lines.push(`  [host.${url(location)}.header]`, `    authorization = "Basic ${login}"`);
  }
  return Buffer.from(`${lines.join('\n')}\n`);
}
