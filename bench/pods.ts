import { paths } from '../test/lab/api/paths.ts';
import type { Bench, Lab } from '../test/lab/index.ts';
import { nodeName, quietCluster } from './cluster.ts';
import { peakMemory, run, timed } from './commands.ts';
import { interleaved, limitRow, type Row, timeRow } from './measure.ts';
import { eventOf, NAMESPACE, podOf } from './workloads.ts';

const [NODES, PODS] = [100, 20_000];
/** A check that needs no host keeps `diagnose` off the hosts. It still reads all else, and runs every check. */
const DIAGNOSE = 'oc-windows diagnose --only workload/unschedulable -o json';
const OC = 'oc get pods,events -A';

/** One pod and its Event are made through the API. The rest are copied in etcd, which saves minutes. */
async function addPods(lab: Lab, model: number, indexes: number[]): Promise<void> {
  const { api, etcd } = lab.cluster.controlPlane;
  const [mark, node] = [`x${model}x`.padEnd(7, 'x'), nodeName(9999)];
  const draft = podOf(model, node);
  const name = (draft.metadata.name += `-${mark}`);
  await api.create(paths.pods(NAMESPACE), { ...draft, metadata: { ...draft.metadata, uid: undefined } });
  await api.patchStatus(paths.pods(NAMESPACE, name), { status: draft.status });
  const pod = await api.read(paths.pods(NAMESPACE, name));
  const event = eventOf(model, pod);
  await api.create(paths.events(NAMESPACE), event);
  const uid = pod.metadata.uid ?? '';
  const rewrites = indexes.map((index) => (stored: string) => {
    const number = String(index).padStart(7, '0');
    return stored
      .replaceAll(mark, number)
      .replaceAll(uid, uid.slice(0, -7) + number)
      .replaceAll(node, nodeName(2 + (index % (NODES - 2))));
  });
  await etcd.multiply(`pods/${NAMESPACE}/${name}`, rewrites);
  await etcd.multiply(`events/${NAMESPACE}/${event.metadata.name}`, rewrites);
}

/** The hardest case: every node is a Windows one, so no pod can be left out. */
export async function* podRows(bench: Bench): AsyncGenerator<Row> {
  const { lab, env, growTo } = await quietCluster(bench);
  await growTo(NODES);
  const { api } = lab.cluster.controlPlane;
  await api.create(paths.namespaces(), { metadata: { name: NAMESPACE } });
  await api.create(paths.serviceAccounts(NAMESPACE), { metadata: { name: 'default' } });
  const all = Array.from({ length: PODS }, (_, index) => index);
  const hasWarning = (index: number): boolean => index % 21 === 0;
  await addPods(lab, 0, all.filter(hasWarning));
  await addPods(
    lab,
    1,
    all.filter((index) => !hasWarning(index)),
  );
  const { skipped } = JSON.parse(await run(lab, DIAGNOSE, env));
  if (skipped.length > 0) throw new Error(`diagnose did not read the pods: ${skipped[0].reason}`);
  const work = "`diagnose`'s API part, 100 nodes and 20,000 pods with Events";
  yield timeRow(work, `\`${OC}\``, await interleaved(3, timed(lab, DIAGNOSE, env), timed(lab, OC, env)), 0.5);
  yield limitRow(`${work}: memory`, await peakMemory(lab, DIAGNOSE, env), 'MB', 400);
}
