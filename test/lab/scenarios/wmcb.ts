import type { Lab } from '../lab.ts';
import { generations } from '../operator/instance.ts';
import { OLD_OVERLAY } from '../release/releases.ts';
import { addMachine, addNode } from './hosts.ts';

/** A first try was made with a kubelet two minor versions behind, which never answers the service manager. */
export async function failWithOldKubelet(lab: Lab): Promise<void> {
  const { release } = lab.settings;
  const instance = await addMachine(lab, 'win-a', { ...release, kubernetes: 'v1.17.4', refusesFlags: true });
  const { run } = lab.operator;
  await generations.wmcb.bootstrap(run, instance).then(
    () => Promise.reject(new Error('the old kubelet started')),
    ({ message }: Error) =>
      run.log.error('', 'Reconciler error', { controller: 'machine', name: 'win-a', error: message }),
  );
}

/** The node was made when the overlay had its old names, and the payload now has the new ones. */
export async function keepOldOverlay(lab: Lab): Promise<void> {
  await addNode(lab, 'win-a', { ...lab.settings.release, overlay: OLD_OVERLAY });
  const missing = `/payload/${OLD_OVERLAY.program}.exe`;
  const error = `could not stat ${missing}: stat ${missing}: no such file or directory`;
  lab.operator.run.log.error('', 'failed to start the operator', { error });
}
