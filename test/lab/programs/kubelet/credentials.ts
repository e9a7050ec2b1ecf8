import { win32 } from 'node:path';
import { type CertificateWish, obtainCertificate, storedCertificate } from '../api/certificate.ts';
import { Api } from '../api/client.ts';
import { type Access, certificateKubeconfig, readKubeconfig, withCertificate } from '../api/kubeconfig.ts';
import type { Flags } from '../flags.ts';
import type { Context } from '../program.ts';
import type { Settings } from './settings.ts';

const pemFile = (flags: Flags, use: string): string => win32.join(flags.get('cert-dir'), `kubelet-${use}-current.pem`);

const subject = ({ nodeName }: Settings): Pick<CertificateWish, 'organization' | 'commonName'> => ({
  organization: 'system:nodes',
  commonName: `system:node:${nodeName}`,
});

/** The kubelet's own kubeconfig while its certificate is good, else the bootstrap one. */
export function startingAccess(context: Context, flags: Flags): Access {
  const { disk } = context.computer;
  disk.makeFolder(flags.get('cert-dir'));
  const bootstrapped = disk.exists(flags.get('kubeconfig')) && storedCertificate(context, pemFile(flags, 'client'));
  return readKubeconfig(disk, flags.get(bootstrapped ? 'kubeconfig' : 'bootstrap-kubeconfig'));
}

export async function logIn(context: Context, flags: Flags, settings: Settings, access: Access): Promise<Api> {
  const file = pemFile(flags, 'client');
  const pem =
    storedCertificate(context, file) ??
    (await obtainCertificate(context, new Api(context, access), {
      file,
      ...subject(settings),
      signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
      usages: ['digital signature', 'client auth'],
    }));
  context.computer.disk.write(flags.get('kubeconfig'), certificateKubeconfig(access, file));
  return new Api(context, withCertificate(access, pem));
}

export async function ensureServingCertificate(
  context: Context,
  flags: Flags,
  settings: Settings,
  api: Api,
): Promise<void> {
  const file = pemFile(flags, 'server');
  if (!settings.wantsServingCertificate || storedCertificate(context, file)) return;
  await obtainCertificate(context, api, {
    file,
    ...subject(settings),
    signerName: 'kubernetes.io/kubelet-serving',
    usages: ['digital signature', 'server auth'],
    names: [
      { type: 'dns', value: settings.nodeName },
      { type: 'ip', value: settings.address },
    ],
  });
}
