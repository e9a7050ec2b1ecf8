import type { HostFacts } from '../fleet/host-facts.ts';
import type { Host, Operator } from '../fleet/model.ts';
import type { WantedService } from '../fleet/service-drift.ts';
import type { WantedFiles } from '../fleet/wanted-files.ts';
import { wicd } from './generations/wicd.ts';
import { wmcb } from './generations/wmcb.ts';
import type { Run } from './run.ts';
import type { Step } from './step.ts';
import type { Survey } from './survey.ts';

/** To leave the file as the host has it, or to take another node's. */
export type Fallback = 'keep' | 'borrow';

/** All that differs between the operators that run WICD and those that ran wmcb. */
export interface Generation {
  /** `fallback` is for a file that only a running operator has. */
  wantedFiles(run: Run, host: Host, fallback: Fallback): Promise<WantedFiles>;
  /** Undefined when the cluster does not say. */
  wantedServices(run: Run, host: Host, facts: HostFacts, wanted?: WantedFiles): WantedService[] | undefined;
  /** Gets ready in the cluster what the host's files need. */
  prepare: Step<Survey>;
  /** Removes the stopped services. */
  removeServices: Step<Survey>;
  /** Gets a kubelet running, and learns the name of its Node. */
  bootstrap: Step<Survey>;
  /** Defines and starts the services that are not yet right. */
  startServices: Step<Survey>;
}

export function generationOf({ contract }: Operator): Generation {
  return contract.wicd ? wicd : wmcb;
}
