import { Flags } from '@oclif/core';
import type { Interfaces } from '@oclif/core';
import type { AccessOptions } from '../host/login.ts';

const helpGroup = 'HOST';

/** The flags of every command that logs in to a host. */
export const hostFlags = {
  identity: Flags.string({
    char: 'i',
    helpGroup,
    helpValue: 'KEY',
    summary: "Private key file to log in with, in place of the cluster's",
  }),
  address: Flags.string({
    helpGroup,
    helpValue: 'ADDRESS',
    summary: "IP address or DNS name of the host, in place of the cluster's",
  }),
  'ssh-config': Flags.string({
    helpGroup,
    helpValue: 'FILE',
    summary: 'OpenSSH client configuration to use, in place of ~/.ssh/config',
  }),
  'accept-new-host-keys': Flags.boolean({
    helpGroup,
    summary: 'Trust and remember a host key that is not known yet. A changed key is still refused',
  }),
  'forget-host-key': Flags.boolean({
    helpGroup,
    summary: 'Treat the host as new, although this plugin remembers a key for it',
  }),
};

export function accessOptions(flags: Partial<Interfaces.InferredFlags<typeof hostFlags>>): AccessOptions {
  return {
    identity: flags.identity,
    address: flags.address,
    sshConfig: flags['ssh-config'],
    acceptNewHostKeys: flags['accept-new-host-keys'],
    forgetHostKey: flags['forget-host-key'],
  };
}
