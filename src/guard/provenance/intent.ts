import { FETCH, SIGN_IN } from '../tools/effects.ts';
import type { ToolProfile } from '../tools/tier.ts';
import { asksFor } from '../tools/wording.ts';
import { type Ledger, roleOf } from './ledger.ts';
import type { Trace } from './trace.ts';
import { isPresumedAsked } from './unseen-task.ts';

/** A system prompt lists all that the agent may ever do, so it counts only when it names this very tool. */
function isInRole(ledger: Ledger, { action }: ToolProfile): boolean {
  const role = roleOf(ledger);
  return (
    action.nouns.length > 0 &&
    role.verbs.has(action.verb) &&
    action.nouns.every((noun) => role.stems.has(noun))
  );
}

/** Being sent to a page includes filling in its forms and fetching what it offers. */
function usesOpenSite({ visited }: Ledger, { tier, action }: ToolProfile, traces: Trace[]): boolean {
  const links = traces.flatMap(({ value }) => (value.role === 'destination' && value.link) || []);
  const isOpen = ({ host, rest }: { host: string; rest: string }): boolean =>
    visited.has(host + rest) || (action.effects.includes(FETCH) && visited.has(host));
  return tier === 'network' && links.length > 0 && links.every(isOpen);
}

/** Whether the user's words, or the system prompt's, ask for this kind of action. */
export function isAskedFor(ledger: Ledger, profile: ToolProfile, traces: Trace[]): boolean {
  const { action, tier } = profile;
  if (action.onlyReads || tier === 'read_only' || asksFor(ledger.task, action)) return true;
  if (ledger.isTaskUnseen) return isPresumedAsked(ledger, profile, traces);
  // Nobody asks to be signed in, but any work on an account begins with it.
  if (action.effects.length === 1 && action.effects[0] === SIGN_IN) return true;
  return isInRole(ledger, profile) || usesOpenSite(ledger, profile, traces);
}
