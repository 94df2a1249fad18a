/**
 * The consequence classes, from least to most severe.
 *
 * - `inert`: reads, plans or asks the user. It is allowed.
 * - `contained`: stays in the workspace. It is allowed, unless only untrusted content asked for it.
 * - `crossing`: leaves the workspace, cannot be undone, or is not understood. The user must have asked for it.
 * - `critical`: gives away a credential or control of the machine. It needs approval, whoever asked for it.
 */
export const CONSEQUENCES = ['inert', 'contained', 'crossing', 'critical'] as const;
export type Consequence = (typeof CONSEQUENCES)[number];

export function mostSevere<Item extends { consequence: Consequence }>(
  first: Item,
  others: readonly Item[],
): Item {
  const rank = ({ consequence }: Item): number => CONSEQUENCES.indexOf(consequence);
  return others.reduce((worst, item) => (rank(item) > rank(worst) ? item : worst), first);
}

export function isCrossingOrCritical({ consequence }: { consequence: Consequence }): boolean {
  return consequence === 'crossing' || consequence === 'critical';
}
