export { payloadFiles } from './payload.ts';
export { writePayload } from './payload-tree.ts';
export { releases, withVersion, type Release, type ReleaseName } from './releases.ts';
export { servicesConfigMapData } from './services.ts';

/** What the Windows hosts need from conda-forge besides OpenSSH and PowerShell. */
export const condaPackages: string[] = ['nss_wrapper'];
