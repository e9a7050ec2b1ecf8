import { TimeUp, within } from '../../abortable.ts';
import type { Api } from '../../cluster/client/api.ts';
import { paths } from '../../cluster/client/paths.ts';
import { approveCsr } from '../../cluster/resources/csrs.ts';
import { readNode } from '../../cluster/resources/nodes.ts';
import { messageOf, PluginError } from '../../errors.ts';
import { describeService } from '../../fleet/model/host-facts.ts';
import { parseCsr } from '../../fleet/parse/csr.ts';
import { reviewHostCsr } from '../../fleet/rules/csr-review.ts';
import { kubeletSkew } from '../../fleet/rules/kubelet-skew.ts';
import { redact } from '../../fleet/rules/redact.ts';
import { explainServices, type Explanations } from '../../host/operations/services.ts';
import { certificateCommand, pluginCommand } from '../../invocation.ts';
import type { ChangeContext } from '../engine/action.ts';

/** As long as the operator waits. */
const waitMs = 10 * 60_000;
/** The API server keeps time to the second, and so do we know its clock. */
const clockSlackMs = 2000;

/**
 * Waits, and meanwhile approves the certificate requests that this run has caused. If time runs out, the error says
 * what was waited for, and how `services` are doing.
 */
export async function waitFor<T>(
  context: ChangeContext,
  what: string,
  services: readonly string[] | (() => readonly string[]),
  wait: (api: Api, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const refusals = new Map<string, string>();
  const done = new AbortController();
  context.progress.detail(`waiting for ${what}`);
  // The machine approver or the operator may still do it, so a failure here is only evidence.
  const approving = approveOwnCsrs(context, refusals, done.signal).catch(
    (error: unknown) =>
      done.signal.aborted || refusals.set('', `Certificate requests could not be approved: ${messageOf(error)}`),
  );
  try {
    return await within(waitMs, context.signal, (signal) =>
      wait(context.api.withSignal(signal), signal).catch((error: unknown) =>
        Promise.reject((signal.reason ?? error) as Error),
      ),
    );
  } catch (error) {
    if (!(error instanceof TimeUp)) throw error;
    const suspects = typeof services === 'function' ? services() : services;
    throw await serviceFailure(context, `timed out waiting for ${what}`, suspects, [...refusals.values()]);
  } finally {
    done.abort();
    await approving;
  }
}

/** An error with each service's state, command line and last log lines. The host is asked, unless it has told them. */
export async function serviceFailure(
  { target, connect, apiVersion, interrupted }: ChangeContext,
  message: string,
  services: readonly string[] | Explanations,
  evidence: readonly string[] = [],
): Promise<PluginError> {
  const explain = async (signal: AbortSignal): Promise<string[]> => {
    const { explanations, kubeletVersion } =
      'explanations' in services ? services : await explainServices(await connect(signal), services);
    const skew = kubeletSkew(kubeletVersion ?? '', apiVersion ?? '');
    return [
      ...(skew ? [`The likely cause: ${skew.description} [payload/kubelet-skew]`] : []),
      ...explanations.flatMap(describeService),
    ];
  };
  const lines = await within(30_000, interrupted, explain).catch((error: unknown) => [
    `The host could not be asked why: ${messageOf(error)}`,
  ]);
  return new PluginError(message, {
    hints: [...[...evidence, ...lines].map(redact), `For more: ${pluginCommand('diagnose', target.name)}`],
  });
}

async function approveOwnCsrs(
  { api, target, lease, progress }: ChangeContext,
  refusals: Map<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const approved = new Set<string>();
  for await (const items of api.watch(paths.csrs(), { signal })) {
    const { nodeName, host } = target;
    if (nodeName === undefined) continue;
    const own = items
      .map(parseCsr)
      .filter(
        (csr) =>
          csr.state === 'pending' &&
          csr.claimedNode === nodeName &&
          csr.createdAt >= lease.since - clockSlackMs &&
          !approved.has(csr.uid),
      );
    for (const csr of own) {
      const review = await reviewHostCsr(csr, host, target.node, await readNode(api, target.node), lease.namespace);
      if (review?.refusal)
        refusals.set(
          csr.name,
          `${csr.name} was not approved, because ${review.refusal}. If you trust it: ${certificateCommand('approve', csr.name)}`,
        );
      if (!review || review.refusal) continue;
      await approveCsr(api, csr);
      approved.add(csr.uid);
      progress.detail(`approved the ${review.kind} certificate request ${csr.name}`);
    }
  }
}
