import type { Platform, Release } from './releases.ts';

export interface NodeVariable {
  name: string;
  nodeObjectJsonPath: string;
}

export interface PreScript {
  variableName?: string;
  path: string;
  /** Go gives this field no JSON name, so it is capitalised, and null when empty. */
  NodeArgs?: NodeVariable[] | null;
}

export interface ServiceDefinition {
  name: string;
  path: string;
  nodeVariablesInCommand?: NodeVariable[];
  powershellPreScripts?: PreScript[];
  dependencies?: string[];
  bootstrap: boolean;
  priority: number;
}

export interface ServicesOptions {
  platform: Platform;
  /** HTTP_PROXY, HTTPS_PROXY and NO_PROXY. */
  proxy?: Record<string, string>;
  vxlanPort?: number | string;
  /** The internal API address, which newer overlays are given. */
  internalUrl?: string;
  /** Whether the workers' kubelet unit has `--cloud-config`. */
  cloudConfig?: boolean;
}

const NODE_NAME: NodeVariable = { name: 'NODE_NAME', nodeObjectJsonPath: '{.metadata.name}' };
const NODE_SUBNET: NodeVariable = {
  name: 'NODE_SUBNET',
  nodeObjectJsonPath: '{.metadata.annotations.k8s\\.ovn\\.org/hybrid-overlay-node-subnet}',
};

const HOSTNAME_SCRIPTS: Partial<Record<Platform, string>> = {
  AWS: 'Invoke-RestMethod -UseBasicParsing -Uri http://169.254.169.254/latest/meta-data/local-hostname',
  GCP: 'C:\\Temp\\gcp-get-hostname.ps1',
  VSphere: "(ipconfig /all | Select-String 'Host Name|Primary Dns Suffix') -replace '.*: ' -ne '' -join '.'",
};
const NODE_IP_SCRIPT =
  "(Get-NetRoute -DestinationPrefix '0.0.0.0/0' | Get-NetIpAddress -AddressFamily IPv4 -ifIndex {$_.ifIndex}[0]).IPAddress";

const command = (...words: (string | false | undefined)[]): string => words.filter(Boolean).join(' ');

function logged({ features }: Release, name: string): string {
  const folder = `C:\\var\\log\\${name}\\`;
  if (features.logRunner) return `C:\\k\\kube-log-runner.exe -log-file=${folder}${name}.log C:\\k\\${name}.exe`;
  return `C:\\k\\${name}.exe --logtostderr=false ${name === 'kubelet' ? `--log-file=${folder}${name}.log` : `--log-dir=${folder}`}`;
}

function preScript({ features }: Release, script: PreScript): PreScript {
  return features.kubeProxyConf ? { ...script, NodeArgs: script.NodeArgs ?? null } : script;
}

function containerd(release: Release): ServiceDefinition {
  const program = 'C:\\k\\containerd\\containerd.exe';
  return {
    name: 'containerd',
    path: command(
      `${program} --config C:\\k\\containerd\\containerd_conf.toml`,
      '--log-file C:\\var\\log\\containerd\\containerd.log --run-service --log-level info',
    ),
    powershellPreScripts: [
      preScript(release, { path: `C:\\Temp\\windows-defender-exclusion.ps1 -BinPath ${program}` }),
    ],
    bootstrap: true,
    priority: 0,
  };
}

function kubelet(release: Release, { platform, cloudConfig }: ServicesOptions): ServiceDefinition {
  const hostnameScript = HOSTNAME_SCRIPTS[platform];
  const scripts = [
    ...(hostnameScript ? [{ variableName: 'HOSTNAME_OVERRIDE', path: hostnameScript }] : []),
    { variableName: 'NODE_IP', path: NODE_IP_SCRIPT },
  ];
  return {
    name: 'kubelet',
    path: command(
      logged(release, 'kubelet'),
      !release.features.wicdKubeconfig &&
        '--register-with-taints=os=Windows:NoSchedule --container-runtime-endpoint=npipe://./pipe/containerd-containerd',
      '--config=C:\\k\\kubelet.conf --bootstrap-kubeconfig=C:\\k\\bootstrap-kubeconfig --kubeconfig=C:\\k\\kubeconfig',
      '--cert-dir=c:\\var\\lib\\kubelet\\pki\\ --windows-service --node-labels=node.openshift.io/os_id=Windows',
      '--windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS --v=2',
      platform !== 'None' && '--cloud-provider=external',
      cloudConfig && '--cloud-config=C:\\k\\cloud.conf',
      hostnameScript && '--hostname-override=HOSTNAME_OVERRIDE',
      '--node-ip=NODE_IP',
      platform === 'AWS' &&
        release.features.wicdKubeconfig &&
        '--image-credential-provider-bin-dir=C:\\k --image-credential-provider-config=C:\\k\\credential-provider-config.yaml',
    ),
    powershellPreScripts: scripts.map((script) => preScript(release, script)),
    dependencies: ['containerd'],
    bootstrap: true,
    priority: 1,
  };
}

function exporter({ features }: Release): ServiceDefinition {
  const collectors = features.exporterLog
    ? 'cpu,logical_disk,net,os,service,system,container,memory,cpu_info'
    : 'cpu,cs,logical_disk,net,os,service,system,textfile,container,memory,cpu_info';
  return {
    name: 'windows_exporter',
    path: command(
      `C:\\k\\windows_exporter.exe --collectors.enabled ${collectors}`,
      features.exporterTls && '--web.config.file C:\\k\\tls\\windows-exporter-webconfig.yaml',
      features.exporterLog && '--log.level info --log.file C:\\var\\log\\windows_exporter\\windows_exporter.log',
    ),
    bootstrap: false,
    priority: 2,
  };
}

function overlay({ features }: Release, options: ServicesOptions): ServiceDefinition {
  const { vxlanPort, internalUrl = 'https://api-int.lab.example:6443' } = options;
  return {
    name: 'hybrid-overlay-node',
    path: command(
      'C:\\k\\hybrid-overlay-node.exe --node NODE_NAME',
      features.wicdKubeconfig
        ? '--bootstrap-kubeconfig=C:\\k\\kubeconfig --cert-dir=C:\\k\\cni\\config --cert-duration=24h'
        : '--k8s-kubeconfig C:\\k\\kubeconfig',
      '--windows-service --logfile C:\\var\\log\\hybrid-overlay\\hybrid-overlay.log',
      features.bootstrapCa && `--k8s-apiserver=${internalUrl} --k8s-cacert C:\\k\\bootstrap-ca.crt`,
      Boolean(vxlanPort) && `--hybrid-overlay-vxlan-port ${vxlanPort}`,
    ),
    nodeVariablesInCommand: [NODE_NAME],
    dependencies: ['kubelet'],
    bootstrap: false,
    priority: 2,
  };
}

const csiProxy: ServiceDefinition = {
  name: 'csi-proxy',
  path: 'C:\\k\\csi-proxy.exe -log_file=C:\\var\\log\\csi-proxy\\csi-proxy.log -logtostderr=false -windows-service --v=2',
  bootstrap: false,
  priority: 2,
};

const kubeProxyWithFlags = (release: Release): ServiceDefinition => ({
  name: 'kube-proxy',
  path: command(
    logged(release, 'kube-proxy'),
    '--windows-service --proxy-mode=kernelspace --feature-gates=WinOverlay=true,WinDSR=true',
    '--hostname-override=NODE_NAME --kubeconfig=C:\\k\\kubeconfig --cluster-cidr=NODE_SUBNET',
    '--network-name=OVNKubernetesHybridOverlayNetwork --source-vip=ENDPOINT_IP --enable-dsr=true --v=2',
  ),
  nodeVariablesInCommand: [NODE_NAME, NODE_SUBNET],
  powershellPreScripts: [{ variableName: 'ENDPOINT_IP', path: 'C:\\Temp\\network-conf.ps1' }],
  dependencies: ['hybrid-overlay-node'],
  bootstrap: false,
  priority: 3,
});

const kubeProxyWithConf = (release: Release): ServiceDefinition => ({
  name: 'kube-proxy',
  path: `${logged(release, 'kube-proxy')} --config C:\\k\\kube-proxy.conf --windows-service`,
  powershellPreScripts: [
    {
      path: command(
        'C:\\Temp\\network-conf.ps1 -hostnameOverride NODE_NAME -clusterCIDR NODE_SUBNET',
        '-kubeConfigPath KUBE_CONFIG_PATH -kubeProxyConfigPath KUBE_PROXY_CONFIG_PATH -verbosity VERBOSITY',
      ),
      NodeArgs: [
        NODE_NAME,
        NODE_SUBNET,
        { name: 'KUBE_CONFIG_PATH', nodeObjectJsonPath: 'C:\\k\\kubeconfig' },
        { name: 'KUBE_PROXY_CONFIG_PATH', nodeObjectJsonPath: 'C:\\k\\kube-proxy.conf' },
        { name: 'VERBOSITY', nodeObjectJsonPath: '0' },
      ],
    },
  ],
  dependencies: ['hybrid-overlay-node'],
  bootstrap: false,
  priority: 3,
});

function cloudNodeManager({ features }: Release): ServiceDefinition {
  return {
    name: 'cloud-node-manager',
    path: command(
      'C:\\k\\azure-cloud-node-manager.exe --windows-service --node-name=NODE_NAME --wait-routes=false',
      `--kubeconfig=C:\\k\\${features.wicdCertificates ? 'wicd-kubeconfig' : 'kubeconfig'}`,
    ),
    nodeVariablesInCommand: [NODE_NAME],
    bootstrap: false,
    priority: 3,
  };
}

/** The `data` of the ConfigMap `windows-services-<version>`. */
export function servicesConfigMapData(release: Release, options: ServicesOptions): Record<string, string> {
  const services = [
    ...(release.features.wicdOwnsNode ? [containerd(release)] : []),
    kubelet(release, options),
    exporter(release),
    overlay(release, options),
    ...(release.features.wicdKubeconfig ? [csiProxy] : []),
    (release.features.kubeProxyConf ? kubeProxyWithConf : kubeProxyWithFlags)(release),
    ...(options.platform === 'Azure' ? [cloudNodeManager(release)] : []),
  ];
  const proxy = options.proxy ?? {};
  return {
    services: JSON.stringify(services),
    files: '[]',
    ...(Object.keys(proxy).length > 0 && { environmentVars: JSON.stringify(proxy) }),
    watchedEnvironmentVars: JSON.stringify(['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']),
  };
}
