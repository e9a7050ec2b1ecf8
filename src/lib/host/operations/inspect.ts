import { hashOf, wantedServices } from '../../fleet/drift.ts';
import { type HostFacts, hostFactsSchema } from '../../fleet/host-facts.ts';
import type { Operator } from '../../fleet/model.ts';
import type { WantedFiles } from '../../fleet/wanted-files.ts';
import { type Reach, runScript, type Script } from './script.ts';

const inspect: Script<HostFacts> = { name: 'inspect', reply: hostFactsSchema, timeoutMs: 300_000, changesHost: false };

/** Its presence decides which forms of WICD's kubeconfig are right. */
const wicdCertificate = 'C:\\k\\wicd-certs\\wicd-client-current.pem';

/** Without `wanted`, it skips the slow parts: hashing files and asking for the Containers feature. */
export function inspectHost(reach: Reach, operator: Operator, wanted?: WantedFiles): Promise<HostFacts> {
  const files = wanted?.files.map((file) => ({
    path: file.target,
    sha256: hashOf(file),
    readIfDifferent: file.kind === 'generated',
  }));
  return runScript(reach, inspect, {
    files: files === undefined ? [] : [...files, { path: wicdCertificate }],
    folders: wanted?.folders ?? [],
    listFolders: wanted?.ownedFolders ?? [],
    checkFeature: wanted !== undefined,
    services: wantedServices(operator),
    variables: operator.services?.watchedVariables ?? [],
  });
}
