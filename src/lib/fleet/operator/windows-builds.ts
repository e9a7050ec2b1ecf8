import { isAtLeast, type Release } from './contract.ts';

export const server2019 = 17763;
export const server2022 = 20348;
const server2025 = 26100;

export function supportedBuilds(release: Release): number[] {
  // The semi-annual releases, 1909 to 20H2, went with the operators that used Docker.
  const semiAnnual = isAtLeast(release, '6') ? [] : [18363, 19041, 19042];
  return [
    server2019,
    ...semiAnnual,
    ...(isAtLeast(release, '3') ? [server2022] : []),
    ...(isAtLeast(release, '10.22') ? [server2025] : []),
  ];
}
