export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** A total with an unknown part is unknown. */
export function sumIfKnown(values: (number | null)[]): number | null {
  return values.includes(null) ? null : sum(values as number[]);
}

export function round(value: number, decimals: number): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals;
}

/** The value below which this share of them lies, with interpolation. 0 if there are none. */
export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [low = 0, high = 0] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return low + (high - low) * (place % 1);
}
