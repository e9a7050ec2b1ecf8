import { Flags } from '@oclif/core';

/** For the flag named `payload`. Its value is `openPayload`'s `folder`. */
export const payloadFlag = Flags.string({
  helpValue: 'DIR',
  summary: "Folder to take the payload from, in place of the cache or the operator's pod",
});
