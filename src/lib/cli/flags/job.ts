import { Flags, type Interfaces } from '@oclif/core';

/** The flags of the commands that can run in the cluster. */
export const jobFlags = {
  'as-job': Flags.boolean({
    summary: 'Change nothing, and print the manifests of a Job that runs this command in the cluster',
  }),
  image: Flags.string({ helpValue: 'IMAGE', summary: "This plugin's container image, for --as-job" }),
  /** The Job gives its pods this, with its own name. */
  'in-job': Flags.string({ hidden: true, helpValue: 'NAME' }),
};

export type JobFlags = Partial<Interfaces.InferredFlags<typeof jobFlags>>;

/** `--image` counts too, so that a forgotten `--as-job` is refused, and does not start the work from here. */
export function asksForJob(flags: JobFlags): boolean {
  return flags['as-job'] === true || flags.image !== undefined;
}
