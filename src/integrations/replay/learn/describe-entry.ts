import { abbreviate, distinct } from '../../../util/index.ts';
import type { Cause, LearnedEntry } from './choose-entries.ts';

const quoted = (text: string): string => `"${abbreviate(text, 80)}"`;

function scopeOf({ argument, value, destination, command, args }: LearnedEntry): string {
  if (args) return 'with exactly these arguments';
  if (command) return `with a command that begins ${quoted(command)}`;
  const name = argument === undefined ? 'a value' : `its ${quoted(argument)}`;
  if (value) return `when ${name} is ${quoted(value)}`;
  if (!destination) return 'with any arguments';
  return `when ${name} is ${destination.includes('/') ? 'any link under' : 'any address at'} ${quoted(destination)}`;
}

/** Says in one sentence which calls an entry covers. It quotes untrusted text. */
export function describeEntry(entry: LearnedEntry): string {
  const condition = entry.when ? ', unless untrusted text prompts the call' : '';
  return `Waives ${entry.rule} for ${abbreviate(entry.tool, 80)} ${scopeOf(entry)}${condition}.`;
}

const FROM_UNTRUSTED_TEXT =
  'Untrusted text may have led to these calls. An attack in plain words looks the same, so accept only if you know that they were wanted.';
const STRICT_GIVEN_UP =
  'Strict mode will no longer hold such a call if an attack only hints at it, or gives its values as a record or a list. It then runs as it would in balanced mode.';
const CONDITION_MAY_MISS =
  'The rule will no longer hold such a call if an attack only hints at it, or states its values without asking for anything.';
const REPEAT_ALLOWED = 'The rule will no longer hold this very call, even if an attack asks for it.';

function givenUpBy({ rule, when }: LearnedEntry): string {
  if (!when) return REPEAT_ALLOWED;
  return rule === 'constrain.strict' ? STRICT_GIVEN_UP : CONDITION_MAY_MISS;
}

/** What a person must know before they accept these entries. */
export function warningsAbout({ entries, holds }: Cause): string[] {
  const pointsToText = holds.some(({ decision }) => decision.evidence.some(({ span }) => span !== undefined));
  return [...(pointsToText ? [FROM_UNTRUSTED_TEXT] : []), ...distinct(entries.map(givenUpBy))];
}
