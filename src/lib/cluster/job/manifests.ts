import { createHash } from 'node:crypto';
import type { V1ConfigMap } from '@kubernetes/client-node/dist/gen/models/V1ConfigMap.js';
import type { V1Job } from '@kubernetes/client-node/dist/gen/models/V1Job.js';
import type { V1PodFailurePolicy } from '@kubernetes/client-node/dist/gen/models/V1PodFailurePolicy.js';
import type { V1PodSpec } from '@kubernetes/client-node/dist/gen/models/V1PodSpec.js';
import { exitCodes, UsageError } from '../../errors.ts';
import { labels as nodeLabels } from '../../fleet/model/names.ts';
import { minorOf } from '../../fleet/rules/kubelet-skew.ts';
import { jobRights, type JobSetting, ownJobRights } from './rights.ts';
import { rolesFor } from './roles.ts';

export const jobLabel = 'oc-windows/job';
/** The pod's home and working folder, which has the carried files and cannot be written. */
const jobHome = '/var/run/oc-windows/home';
const scratch = '/var/run/oc-windows/scratch';

/** Undoing waits for a host to boot, for its Node to be Ready, and for an API server that is away. */
const secondsToUndo = 30 * 60;
const mostConfigMapBytes = 2 ** 20;
/** The minor versions of Kubernetes that have these. OpenShift's SCCs refuse a seccomp profile before 4.11. */
const firstWith = { seccomp: 24, failurePolicy: 26 };

export interface JobRequest extends JobSetting {
  image: string;
  /** The command's flags and arguments. */
  args: readonly string[];
  /** Texts, by their paths in the pod's home. */
  files: Record<string, string>;
  apiVersion: string | undefined;
}

/** A killed pod has none of these codes. One that has undone its work on SIGTERM has 130. */
const failurePolicy: V1PodFailurePolicy = {
  rules: [
    {
      action: 'FailJob',
      onExitCodes: { operator: 'In', values: [exitCodes.failed, exitCodes.usage, exitCodes.clusterAccess] },
    },
    { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] },
  ],
};

/** The same request gives the same name, so it cannot be started twice. The Job comes last, after all that it needs. */
export function jobManifests(request: JobRequest): { name: string; manifests: object[] } {
  const { command, image, args, files, operator } = request;
  const { namespace } = operator;
  const digest = createHash('sha256').update(JSON.stringify([namespace, image, args, files]));
  const name = `oc-windows-${command}-${digest.digest('hex').slice(0, 8)}`;
  const metadata = { name, namespace, labels: { [jobLabel]: name } };
  const data = Object.fromEntries(Object.entries(files).map(([path, text]) => [keyOf(path), text]));
  requireFits(files);
  const configMap: V1ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, data };
  const job: V1Job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata,
    spec: {
      backoffLimit: 6,
      podFailurePolicy: has(request, 'failurePolicy') ? failurePolicy : undefined,
      template: {
        metadata: {
          labels: metadata.labels,
          annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' },
        },
        spec: podSpec(request, name),
      },
    },
  };
  const roles = rolesFor(metadata, [...jobRights(request), ...ownJobRights(namespace, name)]);
  return { name, manifests: [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata }, ...roles, configMap, job] };
}

function podSpec(request: JobRequest, name: string): V1PodSpec {
  const { command, image, args, files, operator } = request;
  const words = [command, `--in-job=${name}`, `--namespace=${operator.namespace}`, '--yes', ...args];
  const env = { HOME: jobHome, XDG_CACHE_HOME: `${scratch}/cache`, XDG_DATA_HOME: `${scratch}/data`, TMPDIR: scratch };
  return {
    serviceAccountName: name,
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: secondsToUndo,
    nodeSelector: { [nodeLabels.os]: 'linux' },
    // OpenShift chooses the user.
    securityContext: {
      runAsNonRoot: true,
      seccompProfile: has(request, 'seccomp') ? { type: 'RuntimeDefault' } : undefined,
    },
    containers: [
      {
        name: 'oc-windows',
        image,
        command: ['oc-windows'],
        // The kubelet would expand $(NAME), and it makes one $ of two.
        args: words.map((word) => word.split('$').join('$$')),
        workingDir: jobHome,
        env: Object.entries(env).map(([name, value]) => ({ name, value })),
        resources: { requests: { cpu: '100m', memory: '512Mi' } },
        terminationMessagePolicy: 'FallbackToLogsOnError',
        securityContext: {
          allowPrivilegeEscalation: false,
          capabilities: { drop: ['ALL'] },
          readOnlyRootFilesystem: true,
        },
        volumeMounts: [
          { name: 'home', mountPath: jobHome, readOnly: true },
          { name: 'scratch', mountPath: scratch },
        ],
      },
    ],
    volumes: [
      { name: 'home', configMap: { name, items: Object.keys(files).map((path) => ({ key: keyOf(path), path })) } },
      { name: 'scratch', emptyDir: {} },
    ],
  };
}

function has({ apiVersion = '' }: JobRequest, feature: keyof typeof firstWith): boolean {
  return (minorOf(apiVersion) ?? Infinity) >= firstWith[feature];
}

function keyOf(path: string): string {
  return path.replaceAll('/', '.');
}

function requireFits(files: JobRequest['files']): void {
  if (Buffer.byteLength(Object.entries(files).flat().join('')) <= mostConfigMapBytes) return;
  throw new UsageError("the Job's files are over 1 MiB, which is all that a ConfigMap holds", {
    hints: ['Have the script download what is large, or choose fewer hosts.'],
  });
}
