import type { ClusterContext } from '../../actions/context/cluster-context.ts';
import { paths } from '../../cluster/client/paths.ts';
import type { Context } from '../../cluster/context.ts';
import { jobLabel, jobManifests } from '../../cluster/job/manifests.ts';
import type { JobCommand } from '../../cluster/job/rights.ts';
import { attempt } from '../../cluster/snapshot.ts';
import { UsageError } from '../../errors.ts';
import { leaseName } from '../../fleet/model/host-lease.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { NotServed } from '../../fleet/model/snapshot.ts';
import { requireRelease } from '../../fleet/operator/require-release.ts';
import { exactName } from '../../fleet/rules/host-selection.ts';
import { packHostKeys } from '../../host/keys/carried-keys.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import { count } from '../../units.ts';
import { drainOptions } from '../flags/change.ts';
import type { GlobalFlags } from '../flags/global.ts';
import { chooseNodes, type Flags, withCluster } from '../handlers/change-hosts.ts';
import { readWork, type WorkFlags } from '../handlers/maintain.ts';
import { printDocument } from '../output/formats.ts';
import { choosesNothing } from '../selection/hosts.ts';
import { chooseOrPropose } from '../selection/new-hosts.ts';
import { type CommandLine, podArguments } from './arguments.ts';
import { type Carried, carriedInventory, carriedScript } from './files.ts';

/** Without these, the suggested commands would go to another cluster, or as another user. */
const clusterFlags = ['kubeconfig', 'context', 'cluster', 'server', 'user', 'as'] as const;

type PrintFlags = Flags &
  WorkFlags &
  Parameters<typeof drainOptions>[0] &
  Partial<Pick<GlobalFlags, (typeof clusterFlags)[number]>>;

/** Prints the manifests of a Job that runs this command line. It only reads the cluster, and logs in to no host. */
export async function printJob(
  plain: Context,
  command: JobCommand,
  line: CommandLine,
  flags: PrintFlags,
): Promise<void> {
  const image = requireImage(flags);
  const { options, names } = podArguments(line);
  const { disableEviction } = drainOptions(flags);
  const { script } = command === 'maintain' ? await readWork(flags, plain.signal) : {};
  const carried: Carried[] = script === undefined ? [] : [carriedScript(flags.script ?? '', script)];
  await withCluster(plain, flags, async (context) => {
    const { api, terminal, operator, snapshot } = context;
    requireRelease(operator);
    const hosts = await (command === 'configure'
      ? chooseOrPropose(context, flags, flags)
      : chooseNodes(context, flags));
    if (hosts.length === 0) throw new UsageError('no host was chosen, so a Job would have nothing to do');
    if (hosts.length > 1 && flags.address !== undefined)
      throw new UsageError('--address is for one host, and several were chosen');
    if (flags.filename !== undefined) carried.push(carriedInventory(hosts));
    else if (choosesNothing(flags)) names.push(...hosts.map(exactName));
    const { name, manifests } = jobManifests({
      ...{ command, image, operator, disableEviction },
      args: [...options, ...carried.map(({ flag, path }) => `--${flag}=${path}`), ...asArguments(names)],
      files: {
        ...Object.fromEntries(carried.map(({ path, text }) => [path, text])),
        ...(await hostKeys(context, hosts)),
      },
      hasMachineApi: !(snapshot.parts.machines?.error instanceof NotServed),
      apiVersion: snapshot.parts.apiVersion?.value,
    });
    if ((await attempt(api.get(paths.jobs(operator.namespace, name)))).value)
      terminal.warn(`Job ${name} exists already. To run it again, remove it first`);
    await printManifests(context, manifests, flags.output);
    terminal.note(directions(name, operator.namespace, hosts.length, flags));
  });
}

function requireImage({ 'as-job': asJob, image }: PrintFlags): string {
  const hints = ["Build the image from the plugin's Containerfile, and push it where the cluster can pull it."];
  if (!asJob) throw new UsageError('--image needs --as-job');
  if (image === undefined) throw new UsageError('--as-job needs --image IMAGE', { hints });
  if (/^[a-z\d[][\w.:/@[\]-]*$/i.test(image) && !image.includes('://')) return image;
  throw new UsageError(`--image takes a name such as registry.example.com/oc-windows:1, not "${image}"`, { hints });
}

function asArguments(names: readonly string[]): string[] {
  return names.length > 0 ? ['--', ...names] : [];
}

/** Nobody can be asked about a key in the pod, so a Job that would fail for want of one is not printed. */
async function hostKeys(context: ClusterContext, chosen: readonly Host[]): Promise<Record<string, string>> {
  const { operator, options, snapshot } = context;
  const taken = new Set(chosen.map(leaseName));
  const others = snapshot.fleet.hosts.filter((host) => !taken.has(leaseName(host)));
  const { files, unknown } = await packHostKeys(context, operator.namespace, { chosen, others }, options);
  const [first] = unknown;
  if (!first || options.acceptNewHostKeys) return files;
  const user = first.node === undefined && first.entry?.username ? ['--username', first.entry.username] : [];
  const more = unknown.length > 1 ? `, nor of ${count(unknown.length - 1, 'other host')}` : '';
  throw new UsageError(`the Job would not know the host key of ${first.name}${more}`, {
    hints: [
      `Confirm each here first: ${pluginCommand('ssh', first.name, ...user, '--', 'hostname')}`,
      'Or add --accept-new-host-keys, and the Job trusts the key that it is shown.',
    ],
  });
}

async function printManifests({ terminal }: Context, items: object[], output: Flags['output'] = 'yaml'): Promise<void> {
  if (output !== 'yaml') return void (await printDocument(terminal, { apiVersion: 'v1', kind: 'List', items }, output));
  for (const item of items) {
    terminal.print('---');
    terminal.printData(item, 'yaml');
  }
}

export function directions(name: string, namespace: string, hosts: number, flags: PrintFlags): string {
  const cluster = clusterFlags.flatMap((flag) => (flags[flag] ? [`--${flag}`, flags[flag]] : []));
  const client = (...args: string[]): string => clientCommand(...args, ...cluster);
  const kinds = 'job,configmap,serviceaccount,role,rolebinding,clusterrole,clusterrolebinding';
  return [
    `Nothing was changed. Once it is created, Job ${name} works on ${count(hosts, 'host')} without asking.`,
    `To start it, save these manifests and run: ${client('create', '-f', 'FILE')}`,
    `To follow it: ${pluginCommand('status', '--watch', ...cluster)}`,
    `For its log: ${client('logs', '-f', '-n', namespace, `job/${name}`)}`,
    `To stop it, and wait while it undoes: ${client('delete', 'job', name, '-n', namespace, '--cascade=foreground')}`,
    `Once it has ended, remove it and its rights: ${client('delete', kinds, '-A', '-l', `${jobLabel}=${name}`)}`,
  ].join('\n');
}
