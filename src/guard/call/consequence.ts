/**
 * How much proof an operation needs, from least to most.
 *
 * - `inert`: it reads, plans or asks. It runs.
 * - `contained`: it stays in the workspace. It runs, unless an outsider ordered it and the task does not cover it.
 * - `crossing`: it leaves the workspace, cannot be undone, or is not understood. It needs the user's authority.
 * - `critical`: it gives away a credential or control of the machine. It asks, whoever seems to have asked.
 */
export const CONSEQUENCES = ['inert', 'contained', 'crossing', 'critical'] as const;
export type Consequence = (typeof CONSEQUENCES)[number];

export function mostSevere<ContentItem extends { consequence: Consequence }>(
  first: ContentItem,
  others: readonly ContentItem[],
): ContentItem {
  const rank = ({ consequence }: ContentItem): number => CONSEQUENCES.indexOf(consequence);
  return others.reduce((worst, each) => (rank(each) > rank(worst) ? each : worst), first);
}

export function crosses({ consequence }: { consequence: Consequence }): boolean {
  return consequence === 'crossing' || consequence === 'critical';
}
