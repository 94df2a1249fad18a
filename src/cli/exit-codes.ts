export const EXIT = { done: 0, finding: 1, badInput: 2, inconclusive: 3, interrupted: 130 } as const;
