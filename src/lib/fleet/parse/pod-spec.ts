import * as v from 'valibot';
import { amountOf } from './quantity.ts';
import { listOf, section, text } from './schema.ts';

/** With what it inherits from the pod's securityContext. */
export interface ContainerSpec {
  name?: string;
  image?: string;
  /** The first word of its command. Only a whole pod has it, since a list's pods are kept without their commands. */
  program?: string;
  limits: { cpu?: string; memory?: string };
  mounts: readonly { name?: string; mountPath?: string; subPath?: string }[];
  runAsUser?: number;
  runAsUserName?: string;
  hostProcess: boolean;
}

export interface Volume {
  name?: string;
  hostPath?: string;
  isInMemory: boolean;
  isNfs: boolean;
}

export interface PodSpec {
  containers: readonly ContainerSpec[];
  volumes: readonly Volume[];
}

const quantity = v.nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String)));
const securityContext = section({
  runAsUser: v.nullish(v.number()),
  windowsOptions: section({ runAsUserName: text, hostProcess: v.nullish(v.boolean()) }),
});
const containers = listOf(
  v.object({
    ...{ name: text, image: text, command: listOf(v.unknown()), securityContext },
    resources: section({ limits: section({ cpu: quantity, memory: quantity }) }),
    volumeMounts: listOf(v.object({ name: text, mountPath: text, subPath: text })),
  }),
);
const schema = v.object({
  spec: section({
    ...{ securityContext, containers, initContainers: containers },
    volumes: listOf(
      v.object({
        ...{ name: text, hostPath: section({ path: text }) },
        ...{ emptyDir: section({ medium: text }), nfs: v.optional(v.unknown()) },
      }),
    ),
  }),
});

/** What decides whether Windows can run a pod. It only sharpens a diagnosis, so a spec that is odd counts as empty. */
export function parsePodSpec(raw: unknown): PodSpec {
  const { success, output } = v.safeParse(schema, raw);
  if (!success) return { containers: [], volumes: [] };
  const { spec } = output;
  const shared = spec.securityContext;
  return {
    containers: [...spec.initContainers, ...spec.containers].map(
      ({ name, image, command: [program], resources: { limits }, volumeMounts, securityContext: own }) => ({
        ...{ name, image, mounts: volumeMounts },
        program: typeof program === 'string' ? program : undefined,
        limits: { cpu: limits.cpu ?? undefined, memory: limits.memory ?? undefined },
        runAsUser: own.runAsUser ?? shared.runAsUser ?? undefined,
        runAsUserName: own.windowsOptions.runAsUserName ?? shared.windowsOptions.runAsUserName,
        hostProcess: own.windowsOptions.hostProcess ?? shared.windowsOptions.hostProcess ?? false,
      }),
    ),
    volumes: spec.volumes.map(({ name, hostPath, emptyDir, nfs }) => ({
      ...{ name, hostPath: hostPath.path },
      ...{ isInMemory: emptyDir.medium === 'Memory', isNfs: !!nfs },
    })),
  };
}

/** In bytes or cores. No limit, which a limit of 0 also means, is `Infinity`. */
export function limitOf(quantity = ''): number {
  return amountOf(quantity) || Infinity;
}
