import { cordon, drain } from '../api/drain.ts';
import { addressesOf, type Node } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { userOf } from './entries.ts';
import { REBOOT_REQUIRED } from './names.ts';
import { logIn, mark, type Run } from './run.ts';

export async function rebootIfRequired(run: Run, name: string): Promise<void> {
  const node = await run.api.get<Node>(paths.nodes(name));
  if (node?.metadata.annotations?.[REBOOT_REQUIRED] === undefined) return;
  const host = await logIn(run, addressesOf(node, 'InternalIP')[0] ?? '', await userOf(run, node));
  run.deeds.push({ verb: 'reboot', host: host.name });
  await drain(run.api, name);
  await host.reboot();
  await mark(run, name, { annotations: { [REBOOT_REQUIRED]: null } });
  await cordon(run.api, name, false);
}
