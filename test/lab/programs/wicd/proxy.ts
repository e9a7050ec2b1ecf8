import type { Context } from '../program.ts';

const IMPORTED = 'C:\\k\\imported-certs.pem';
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^]*?-----END CERTIFICATE-----/g;

/** Sets the wanted machine-wide variables and removes the other watched ones. True if that changed anything. */
export function applyVariables({ computer, log }: Context, wanted: Record<string, string>, watched: string[]): boolean {
  const { environment } = computer;
  const changed = [...new Set([...watched, ...Object.keys(wanted)])].filter(
    (name) => (environment[name] ?? '') !== (wanted[name] ?? ''),
  );
  for (const name of changed) {
    const value = wanted[name];
    log.info(`${value ? 'updating' : 'removing'} environment variable ${name}`);
    if (value) environment[name] = value;
    else delete environment[name];
  }
  return changed.length > 0;
}

/** Makes the trusted roots those of a bundle, or none. True if that changed anything. */
export function applyCertificates({ computer: { disk } }: Context, bundle?: string): boolean {
  const certificates = (text: string): string[] => (text.match(CERTIFICATE) ?? []).map((pem) => pem.replace(/\s/g, ''));
  const wanted = bundle ? disk.read(bundle) : '';
  const imported = disk.exists(IMPORTED) ? disk.read(IMPORTED) : '';
  if (certificates(wanted).sort().join() === certificates(imported).sort().join()) return false;
  if (bundle) disk.write(IMPORTED, wanted);
  else disk.remove(IMPORTED);
  return true;
}
