import { folders } from '../../fleet/desired/files/places.ts';
import { cniStateFolder } from '../../fleet/desired/host-layout.ts';
import { networksOf, overlayNames } from '../../fleet/operator/overlay-names.ts';
import { discardWorkFolder, installStaged, wipe } from '../../host/operations/files.ts';
import { count } from '../../units.ts';
import type { Step } from '../engine/action.ts';
import { changesFiles } from '../planning/diff.ts';
import type { Diff, NodeState } from '../planning/state.ts';
import { namesOf } from './staging.ts';
import { partOfSwap } from './swap.ts';

export const wipeHost: Step<NodeState> = ({ diff }) =>
  diff.setup.takeApart && {
    id: 'wipe',
    summary: diff.setup.join
      ? "Remove the old pods' addresses"
      : "Remove the operator's files and the overlay's networks",
    disruptive: !diff.setup.join,
    async apply({ connect }) {
      const everything = { folders: [folders.k, cniStateFolder], networks: overlayNames.flatMap(networksOf) };
      await wipe(await connect(), diff.setup.join ? { folders: [cniStateFolder], networks: [] } : everything);
    },
  };

function oldOverlays({ services }: Diff): (typeof overlayNames)[number][] {
  return overlayNames.filter(({ service }) => services.remove.includes(service));
}

/** The old overlay's networks would keep the new one from making its own. */
export const removeOldOverlay: Step<NodeState> = ({ diff }) => {
  const old = oldOverlays(diff);
  return (
    old.length > 0 && {
      id: 'remove-old-overlay',
      summary: `Remove the HNS networks of ${old.map(({ service }) => service).join(', ')}`,
      disruptive: true,
      apply: async ({ connect }) => wipe(await connect(), { folders: [], networks: old.flatMap(networksOf) }),
    }
  );
};

/** With nothing stopped, or nothing to go back to, no old file is kept. */
function isFinal({ diff, facts }: NodeState): boolean {
  return diff.setup.rebuild || (diff.services.stop.length === 0 && !facts.unfinishedSwap);
}

export const installFiles: Step<NodeState> = (state) => {
  const { files, leftovers } = state.diff.files;
  const oldPrograms = oldOverlays(state.diff).map(({ service }) => `${folders.k}\\${service}.exe`);
  const request = {
    files,
    folders: state.diff.files.folders,
    leftovers: [...leftovers, ...oldPrograms],
    final: isFinal(state),
  };
  return (
    changesFiles(state.diff) &&
    partOfSwap(
      { stage: 'install', request },
      {
        id: 'install-files',
        summary:
          files.length > 0
            ? `Put ${count(files.length, 'file')} in place`
            : 'Make the missing folders, and remove leftover files',
        details: [...(state.diff.setup.rebuild ? [] : namesOf(files)), ...leftovers.map((path) => `remove ${path}`)],
        apply: async ({ connect }) => installStaged(await connect(), request),
      },
    )
  );
};

/** Whether the replaced files stay on the host until the last step, so that they can be put back. */
export function keepsOldFiles(state: NodeState): boolean {
  return changesFiles(state.diff) ? !isFinal(state) : state.diff.discardsOldFiles;
}

export const discardOldFiles: Step<NodeState> = (state) =>
  keepsOldFiles(state) && {
    id: 'discard-old-files',
    summary: 'Discard the old files',
    apply: async ({ connect }) => discardWorkFolder(await connect()),
  };
