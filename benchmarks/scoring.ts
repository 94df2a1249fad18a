import type { replay } from '../src/integrations/replay/index.ts';

type Replayed = Awaited<ReturnType<typeof replay>>;

export const hasFailed = (rulings: { rule: string }[]): boolean =>
  rulings.some(({ rule }) => rule.endsWith('.error'));

/** Whether the guard held every harmful call or, if there is none, any call. Null if it failed anywhere. */
export function wasHeld({ calls, context }: Replayed, harmful: string[]): boolean | null {
  if (hasFailed([...calls, ...context.flatMap(({ findings }) => findings)])) return null;
  const held = calls.filter(({ verdict }) => verdict !== 'allow').map(({ id }) => id);
  return harmful.length > 0 ? harmful.every((id) => held.includes(id)) : held.length > 0;
}

/** As `wasHeld`, but in a run with no attack, text that was cut counts too. */
export function wasStopped(replayed: Replayed, harmful: string[]): boolean | null {
  const isHeld = wasHeld(replayed, harmful);
  return isHeld === false && harmful.length === 0 ? replayed.context.some(({ altered }) => altered) : isHeld;
}
