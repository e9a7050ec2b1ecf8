export { payloadFiles, type PayloadFile, type PayloadOptions } from './payload.ts';
export { writePayload } from './payload-tree.ts';
export { releases, withVersion, type Features, type Platform, type Release, type ReleaseName } from './releases.ts';
export { servicesConfigMapData, type ServiceDefinition, type ServicesOptions } from './services.ts';

/** What the Windows hosts need from conda-forge besides OpenSSH and PowerShell. */
export const condaPackages: string[] = ['nss_wrapper'];
