import { TimeUp, within } from '../abortable.ts';
import type { Api } from '../cluster/api.ts';
import { approveCsr } from '../cluster/csrs.ts';
import { paths } from '../cluster/paths.ts';
import { readNode } from '../cluster/nodes.ts';
import { messageOf, PluginError } from '../errors.ts';
import type { CsrSubject } from '../fleet/csr-rules.ts';
import { describeService } from '../fleet/host-facts.ts';
import { kubeletSkew } from '../fleet/kubelet-skew.ts';
import type { Host, Node } from '../fleet/model.ts';
import { parseCsr } from '../fleet/parse/csr.ts';
import { redact } from '../fleet/redact.ts';
import { explainServices } from '../host/operations/services.ts';
import { clientCommand, pluginCommand } from '../invocation.ts';
import type { Work } from './step.ts';

/** As long as the operator waits. */
const waitMs = 10 * 60_000;
/** The API server keeps time to the second, and so do we know its clock. */
const clockSlackMs = 2000;

/**
 * Waits, and meanwhile approves the certificate requests that this run has caused. If time runs out, the error says
 * what was waited for, and how `services` are doing.
 */
export async function waitFor<T>(
  work: Work,
  what: string,
  services: readonly string[] | (() => readonly string[]),
  wait: (api: Api, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const refusals = new Map<string, string>();
  const done = new AbortController();
  work.progress.detail(`waiting for ${what}`);
  // The machine approver or the operator may still do it, so a failure here is only evidence.
  const approving = approveOwnCsrs(work, refusals, done.signal).catch(
    (error: unknown) =>
      done.signal.aborted || refusals.set('', `Certificate requests could not be approved: ${messageOf(error)}`),
  );
  try {
    return await within(waitMs, work.signal, (signal) =>
      wait(work.api.withSignal(signal), signal).catch((error: unknown) =>
        Promise.reject((signal.reason ?? error) as Error),
      ),
    );
  } catch (error) {
    if (!(error instanceof TimeUp)) throw error;
    throw await serviceFailure(
      work,
      `timed out waiting for ${what}`,
      typeof services === 'function' ? services() : services,
      [...refusals.values()],
    );
  } finally {
    done.abort();
    await approving;
  }
}

/** An error with each service's state, command line and last log lines. */
export async function serviceFailure(
  { visit }: Work,
  message: string,
  services: readonly string[],
  evidence: readonly string[] = [],
): Promise<PluginError> {
  const explain = async (signal: AbortSignal): Promise<string[]> => {
    const { explanations, kubeletVersion } = await explainServices(await visit.reach(signal), services);
    const skew = kubeletSkew(kubeletVersion ?? '', visit.run.snapshot.parts.apiVersion?.value ?? '');
    return [
      ...(skew ? [`The likely cause: ${skew.description} [payload/kubelet-skew]`] : []),
      ...explanations.flatMap(describeService),
    ];
  };
  const lines = await within(30_000, visit.run.context.signal, explain).catch((error: unknown) => [
    `The host could not be asked why: ${messageOf(error)}`,
  ]);
  return new PluginError(message, {
    hints: [...[...evidence, ...lines].map(redact), `For more: ${pluginCommand('diagnose', visit.name)}`],
  });
}

export function csrSubject(
  { machine, entry, address }: Host,
  nodeName: string,
  node: Node | undefined,
  operatorNamespace: string,
): CsrSubject {
  // A Node's addresses are its kubelet's own word, so they count only where no Machine has any.
  const trusted = machine?.addresses.some(({ type }) => type === 'InternalIP') ? machine : node;
  const addresses = [
    ...(trusted?.addresses.map((each) => each.address) ?? []),
    ...(entry?.resolved ?? []),
    entry?.address,
    address,
  ];
  return {
    nodeName,
    nodeExists: node !== undefined,
    operatorNamespace,
    addresses: addresses.filter((each) => each !== undefined),
  };
}

async function approveOwnCsrs(
  { api, visit, lease, progress }: Work,
  refusals: Map<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const approved = new Set<string>();
  for await (const items of api.watch(paths.csrs(), { signal })) {
    const { nodeName, host } = visit;
    const own = items
      .map(parseCsr)
      .filter(
        (csr) =>
          csr.state === 'pending' &&
          csr.claimedNode === nodeName &&
          csr.createdAt >= lease.since - clockSlackMs &&
          !approved.has(csr.uid),
      );
    for (const csr of nodeName === undefined ? [] : own) {
      const { reviewCsr } = await import('../fleet/csr-rules.ts');
      const review = await reviewCsr(
        csr,
        csrSubject(host, visit.node, await readNode(api, visit.node), lease.namespace),
      );
      if (review?.refusal)
        refusals.set(
          csr.name,
          `${csr.name} was not approved, because ${review.refusal}. If you trust it: ${clientCommand('certificate', 'approve', csr.name).replace(/^oc /, 'oc adm ')}`,
        );
      if (!review || review.refusal) continue;
      await approveCsr(api, csr);
      approved.add(csr.uid);
      progress.detail(`approved the ${review.kind} certificate request ${csr.name}`);
    }
  }
}
