import type { Finding } from '../../../checks/run.ts';
import type { HostTask } from '../../../fleet/model/host-task.ts';
import type { UpdateSearch } from '../../../fleet/model/windows-update.ts';
import type { ChangeContext } from '../../engine/action.ts';
import type { RebootMode, Work, WorkDiff } from '../../planning/maintenance.ts';
import type { NodeState } from '../../planning/state.ts';

/** What one run learns of a host as it goes, which its later changes and looks need. */
export interface Visit extends Partial<Pick<WorkDiff, 'knownErrors' | 'wantsReboot' | 'hasRebooted'>> {
  /** From the first look, as a search takes minutes. */
  search?: UpdateSearch | null;
  hasDownloaded?: boolean;
  /** The last lines of the work's output. */
  output: string[];
  /** The titles of the updates. */
  installed: string[];
}

export interface MaintenanceState extends NodeState {
  work: Work;
  reboot: RebootMode;
  task: HostTask | null;
  todo: WorkDiff;
  visit: Visit;
  findErrors(context: ChangeContext): Promise<Finding[]>;
}
