import * as v from 'valibot';
import { atMost, within } from '../abortable.ts';
import { operatorName } from '../fleet/names.ts';
import { parseMetadata } from '../fleet/parse/metadata.ts';
import { parseOperatorPod } from '../fleet/parse/operator.ts';
import type { Api, Container } from './api.ts';
import { paths } from './paths.ts';
import { watchUntil } from './watch-until.ts';

const relayLabel = 'oc-windows/relay';
export const relayLifeSeconds = 3600;
const startSeconds = 120;

const templateSchema = v.object({
  spec: v.object({
    template: v.object({
      spec: v.object({
        containers: v.array(v.object({ image: v.string() })),
        nodeSelector: v.optional(v.unknown()),
        tolerations: v.optional(v.unknown()),
        hostNetwork: v.optional(v.boolean()),
        dnsPolicy: v.optional(v.string()),
        serviceAccountName: v.optional(v.string()),
        imagePullSecrets: v.optional(v.unknown()),
      }),
    }),
  }),
});

/**
 * Makes a pod of the operator's image that only sleeps. It runs where and as the operator does, so the same firewall
 * and admission rules let it through, but it has no token and no privilege.
 */
export async function createRelayPod(api: Api, namespace: string): Promise<Container> {
  const deployment = v.safeParse(templateSchema, await api.get(paths.deployments(namespace, operatorName)));
  if (!deployment.success) throw new Error('the operator has no Deployment to take the image from');
  const { containers, ...placement } = deployment.output.spec.template.spec;
  const container = {
    name: 'relay',
    image: containers[0]?.image,
    command: ['sleep', String(relayLifeSeconds)],
    resources: { requests: { cpu: '10m', memory: '32Mi' }, limits: { cpu: '1', memory: '256Mi' } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] }, readOnlyRootFilesystem: true },
  };
  const pod = await api.create(paths.pods(namespace), {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: 'oc-windows-relay-', labels: { [relayLabel]: 'true' } },
    spec: {
      ...placement,
      containers: [container],
      automountServiceAccountToken: false,
      restartPolicy: 'Never',
      activeDeadlineSeconds: relayLifeSeconds,
      terminationGracePeriodSeconds: 0,
    },
  });
  return { namespace, pod: parseMetadata(pod).name, container: container.name };
}

export async function awaitRelayPod(api: Api, { namespace, pod }: Container, signal: AbortSignal): Promise<void> {
  let problem = 'it is gone';
  const running = await atMost(startSeconds * 1000, signal, (signal) =>
    watchUntil(api, paths.pods(namespace), { fieldSelector: `metadata.name=${pod}`, signal }, ([raw]) => {
      if (raw === undefined) throw new Error(`pod ${pod} was deleted`);
      const status = parseOperatorPod(raw);
      problem = status.problem ?? problem;
      return status.running || undefined;
    }),
  );
  if (!running) throw new Error(`pod ${pod} did not start in ${startSeconds}s: ${problem}`);
}

/** Also removes the relays of killed runs that have outlived their deadline. */
export function deleteRelayPod(api: Api, { namespace, pod }: Container): Promise<void> {
  return within(20_000, undefined, async (signal) => {
    await api.delete(paths.pods(namespace, pod), { signal });
    const options = { labelSelector: relayLabel, fieldSelector: 'status.phase!=Running,status.phase!=Pending', signal };
    for (const { name, uid } of (await api.list(paths.pods(namespace), options)).map(parseMetadata)) {
      await api.delete(paths.pods(namespace, name), { signal, preconditions: { uid } });
    }
  });
}
