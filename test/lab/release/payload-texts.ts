/** The payload's text files. The lab never runs the scripts: it models them in `programs/wicd/pre-scripts.ts`. */

export const containerdConf = String.raw`version = 2
root = "C:\\ProgramData\\containerd\\root"
state = "C:\\ProgramData\\containerd\\state"

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "C:\\k\\cni"
  conf_dir = "C:\\k\\cni\\config"

[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "C:\\k\\containerd\\registries"
`;

export const exporterWebConfig = String.raw`tls_server_config:
  cert_file: C:\\k\\tls\\certs\\tls.crt
  key_file: C:\\k\\tls\\certs\\tls.key
`;

export function modelledScript(purpose: string, body: string = ''): string {
  return `# ${purpose}\n${body}throw 'The lab models this script. Only WICD may run it, as it has side effects.'\n`;
}

export function networkConfScript(serviceCidr: string): string {
  return modelledScript('Writes the CNI configuration and makes VIPEndpoint.', `$serviceNetwork = '${serviceCidr}'\n`);
}
