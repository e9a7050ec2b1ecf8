export type Trial = () => Promise<number>;

export interface Row {
  work: string;
  ours: string;
  peer: string;
  result: string;
  target: string;
  /** Undefined for a figure that has no target. */
  met?: boolean;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Takes turns, so that a busy moment costs each the same. Gives the medians. */
export async function interleaved(rounds: number, ...trials: Trial[]): Promise<number[]> {
  const samples = trials.map((): number[] => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, trial] of trials.entries()) samples[index]?.push(await trial());
  return samples.map((own) => own.sort((a, b) => a - b)[own.length >> 1] ?? NaN);
}

const time = (value: number): string => (value < 1 ? `${Math.round(value * 1000)} ms` : `${value.toFixed(2)} s`);

export function timeRow(work: string, peer: string, [ours = NaN, theirs = NaN]: number[], most?: number): Row {
  return {
    work,
    ours: time(ours),
    peer: `${peer}: ${time(theirs)}`,
    result: `${(ours / theirs).toFixed(2)}× the time`,
    ...(most === undefined ? { target: '' } : { target: `≤ ${most}×`, met: ours / theirs <= most }),
  };
}

export function rateRow(
  work: string,
  peer: string,
  bytes: number,
  [ours = NaN, theirs = NaN]: number[],
  least: number,
): Row {
  const rate = (taken: number): string => `${(bytes / 1e6 / taken).toFixed(1)} MB/s`;
  return {
    work,
    ours: rate(ours),
    peer: `${peer}: ${rate(theirs)}`,
    result: `${(theirs / ours).toFixed(2)}× the rate`,
    target: `≥ ${least}×`,
    met: theirs / ours >= least,
  };
}

export function limitRow(work: string, value: number, unit: string, most: number): Row {
  return {
    work,
    ours: `${Math.round(value * 10) / 10} ${unit}`,
    peer: '',
    result: '',
    target: `≤ ${most}`,
    met: value <= most,
  };
}
