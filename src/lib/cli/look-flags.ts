import { durationFlag } from './flags.ts';
import { hostFlags } from './host-flags.ts';
import { payloadFlag } from './payload-flag.ts';
import { selectionFlags } from './selection.ts';

/** The flags of the commands that examine hosts. */
export const lookFlags = {
  ...selectionFlags,
  ...hostFlags,
  payload: payloadFlag,
  timeout: durationFlag({ summary: 'How long each host may take. 0 is for ever', default: 5 * 60_000 }),
};
