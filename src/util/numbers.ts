export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Null if any value is null, since a total with an unknown part is unknown. */
export function sumIfKnown(values: (number | null)[]): number | null {
  return values.includes(null) ? null : sum(values as number[]);
}

export function round(value: number, decimals: number): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals;
}

/** The quantile at `share`, from 0 to 1, with linear interpolation. It is 0 for an empty list. */
export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [low = 0, high = 0] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return low + (high - low) * (position % 1);
}
