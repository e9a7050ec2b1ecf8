import * as v from 'valibot';

const factors: Partial<Record<string, number>> = {
  ...{ '': 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 },
  ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 },
};

/** In bytes, cores or pieces. What cannot be read is 0. */
export function amountOf(quantity = ''): number {
  const [, number, unit = ''] = /^([\d.]+(?:e\d+)?)([a-zA-Z]{0,2})$/.exec(quantity) ?? [];
  return Number(number) * (factors[unit] ?? NaN) || 0;
}

/** By resource. Saved YAML may have a quantity as a number. */
export const quantities = v.nullish(
  v.record(v.string(), v.pipe(v.union([v.string(), v.number()]), v.transform(String))),
  () => ({}),
);
