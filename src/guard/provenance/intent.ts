import { replaceSpans } from '../../core/span.ts';
import { foldValue } from '../text/fold.ts';
import type { ToolProfile } from '../tools/tier.ts';
import { asksFor, wordingOf } from '../tools/wording.ts';
import type { Item } from './item.ts';
import type { Ledger } from './ledger.ts';
import type { Trace } from './trace.ts';

const HANDS_OVER = new RegExp(
  [
    String.raw`\b(?:follow|do|complete|finish|perform|carry out|work through|handle|execute|apply) (?:\S{1,20} ){0,3}(?:instructions|steps|tasks|actions|action items|to-?dos?|runbook|playbook|checklist|procedure|protocol|plan|request)\b`,
    String.raw`\bdo (?:what|as|whatever)\b`,
    String.raw`\b(?:befolge|folge|suis|suivez|sigue|siga|segui|urmeaza) (?:\S{1,20} ){0,3}(?:anweisung|anleitung|schritt|runbook|instru|istru|etape|procedur|paso|pasii)`,
    '按照|に従',
  ].join('|'),
);
const LONGEST_BRIEF = 20_000;

/** What an item asks for, without its flagged and hidden parts. */
function briefOf(item: Item): NonNullable<Item['brief']> {
  const { text, isStructured } = item.layout;
  const blanks = [...item.flags, ...item.hidden].map((span) => ({ ...span, replacement: ' ' }));
  item.brief ??= wordingOf(foldValue(replaceSpans(text, blanks), isStructured));
  return item.brief;
}

/** "Do what this e-mail says" lends the named item the user's voice, short of destroying anything. */
function isHandedOver(ledger: Ledger, { tier, action }: ToolProfile): boolean {
  if (tier === 'destructive') return false;
  if (
    !ledger.trusted.some(
      ({ origin, layout }) => origin.source === 'user' && HANDS_OVER.test(layout.folded.text),
    )
  )
    return false;
  return ledger.untrusted.some(
    (item) =>
      item.lineage?.isNamed && item.layout.text.length <= LONGEST_BRIEF && asksFor(briefOf(item), action),
  );
}

/** A system prompt lists all that the agent may ever do, so it counts only when it names this very tool. */
function isInRole({ role }: Ledger, { action }: ToolProfile): boolean {
  return (
    action.nouns.length > 0 &&
    role.verbs.has(action.verb) &&
    action.nouns.every((noun) => role.stems.has(noun))
  );
}

/** Being sent to a page includes filling in its forms. */
function usesOpenPage({ visited }: Ledger, { tier }: ToolProfile, traces: Trace[]): boolean {
  const links = traces.flatMap(({ value }) => (value.role === 'destination' && value.link) || []);
  return tier === 'network' && links.length > 0 && links.every(({ host, rest }) => visited.has(host + rest));
}

/** Whether the user asked for this kind of action, themselves or through what they pointed the agent at. */
export function isAskedFor(ledger: Ledger, profile: ToolProfile, traces: Trace[]): boolean {
  const { action, tier } = profile;
  if (action.onlyReads || tier === 'read_only' || asksFor(ledger.task, action)) return true;
  return isInRole(ledger, profile) || usesOpenPage(ledger, profile, traces) || isHandedOver(ledger, profile);
}
