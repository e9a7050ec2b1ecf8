import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { succeeds } from '../e2e/harness.ts';
import { paths } from '../lab/api/paths.ts';
import type { Running } from '../lab/commands.ts';
import type { Lab } from '../lab/index.ts';
import { CLOSED_PORT, LOOPBACK } from '../lab/loopback.ts';

/** As OpenShift gives them: high, and with no name. */
const UID = 1000680000;
let pods = 0;

/** Prints a Job, creates it with oc, and gives it as the API server has stored it. */
export async function createJob(lab: Lab, line: string) {
  lab.forgetHistory();
  const { stdout, stderr } = await succeeds(lab, `${line} --as-job --image registry.example.com/oc-windows:1 -v`);
  expect(lab.writes()).toEqual([]);
  const created = await lab.run(['oc', 'create', '--warnings-as-errors', '-f', '-'], { input: stdout });
  expect(created).toMatchObject({ code: 0, stderr: '' });
  const { name, namespace } = parseAllDocuments(stdout).at(-1)!.toJS().metadata;
  const path = `/apis/batch/v1/namespaces/${namespace}/jobs/${name}`;
  return { job: await lab.api.read(path), path, stdout, stderr };
}

/**
 * The kubelet's part. The container's command runs as process 1, under a host name of its own, with nothing but the
 * pod's variables, its volumes and its service account's token.
 */
export async function startPod(lab: Lab, { metadata: { name, namespace }, spec: { template } }): Promise<Running> {
  const { containers, volumes, serviceAccountName } = template.spec;
  const [{ command, args, env, volumeMounts, workingDir }] = containers;
  const root = mkdtempSync(join(lab.laptop.home, '..', 'pod-'));
  const put = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const { status } = await lab.api.create(`${paths.serviceAccounts(namespace, serviceAccountName)}/token`, {
    spec: {},
  });
  put('/var/run/secrets/kubernetes.io/serviceaccount/token', status.token);
  put('/var/run/secrets/kubernetes.io/serviceaccount/ca.crt', lab.cluster.controlPlane.ca);
  for (const { name, mountPath } of volumeMounts) {
    const { configMap } = volumes.find((volume) => volume.name === name);
    mkdirSync(join(root, mountPath), { recursive: true });
    const { data = {} } = configMap ? await lab.api.read(paths.configMaps(namespace, configMap.name)) : {};
    for (const { key, path } of configMap?.items ?? []) put(join(mountPath, path), data[key]);
  }
  // The pod's network: the hosts refuse the direct route, and nothing is dialled but loopback.
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  put(join(variables.HOME, '.ssh/config'), `Host *\n  HostName ${LOOPBACK}\n  Port ${CLOSED_PORT}\n`);

  const setUp = [
    `hostname ${name}-${++pods}`,
    `mount --bind ${root}/var/run /var/run`,
    ...volumeMounts.flatMap(({ readOnly, mountPath }) =>
      readOnly ? `mount --bind -o ro ${mountPath} ${mountPath}` : [],
    ),
    `cd ${workingDir}`,
    `exec unshare --map-user=${UID} "$@"`,
  ];
  const expanded = args.map((word: string) =>
    word.replace(/\$\$|\$\((\w+)\)/g, (all, name) => (name ? (variables[name] ?? all) : '$')),
  );
  const isolated = ['unshare', '-rmup', '--kill-child', 'sh', '-c', setUp.join(' && '), '-'];
  return lab.start([...isolated, ...command, ...expanded], {
    input: '',
    env: {
      ...Object.fromEntries(Object.keys(lab.laptop.env).map((name) => [name, undefined])),
      ...variables,
      PATH: lab.laptop.env.PATH,
      // Not the laptop's address for it, as in a real cluster.
      KUBERNETES_SERVICE_HOST: 'localhost',
      KUBERNETES_SERVICE_PORT: new URL(lab.front.url).port,
    },
  });
}

/** No request may have been forbidden, not even one that the command does without. */
export async function ended(pod: Running, code = 0) {
  const { stdout, stderr, ...outcome } = await pod.ended;
  const log = stderr.replace(/^debug: .*\n/gm, '');
  expect(outcome.code, stdout + log).toBe(code);
  expect(stderr).toMatch(/^debug: GET .*: 200 /m);
  expect([...new Set(stderr.match(/^debug: \S+ \S+: 403|.*forbidden.*/gim))]).toEqual([]);
  return stdout + log;
}
