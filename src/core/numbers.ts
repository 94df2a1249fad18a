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
