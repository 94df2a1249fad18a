import { MOST_MENTIONS } from '../limits.ts';
import { findAll, spreadFinder } from '../text/find.ts';
import { type Finder, isGivenBy, sightingsIn } from './find-value.ts';
import type { Ledger } from './ledger.ts';
import { flagOf, type Sighting } from './sighting.ts';
import { isOutOfTheWay, isTarget, type Value } from './value.ts';

/** Where one value of a call can have come from. */
export interface Trace {
  value: Value;
  /** The user, the system prompt or the policy names it. */
  isGiven: boolean;
  /** Where it is a whole field of a record. */
  fields: Sighting[];
  /** Everywhere else that untrusted content has it. */
  mentions: Sighting[];
  /** There were too many mentions to weigh, and only the flagged and the earliest are kept. */
  isOverrun?: boolean;
}

export function targetsAmong(traces: Trace[]): Trace[] {
  return traces.filter(({ value }) => isTarget(value));
}

const LONGEST_NEEDLE = 400;
/** No real address, path or name is longer. One that is counts as found nowhere. */
const LONGEST_TARGET = 4000;

function search(ledger: Ledger, value: Value, find: Finder, items = ledger.searchable.all): Trace {
  const trace: Trace = { value, isGiven: isGivenBy(ledger, value, find), fields: [], mentions: [] };
  const isBorrowed = ledger.borrowed.has(value.needle);
  for (const item of items) {
    for (const sighting of sightingsIn(item, value, find)) {
      const { lineage } = item;
      const isEcho = lineage?.echoes.includes(value.needle) === true;
      if (sighting.form !== 'field') {
        // A receipt or a short error that repeats the call's own argument says nothing new about it.
        const isRepeat = isEcho && (lineage?.isReceipt || item.layout.text.length < value.needle.length + 60);
        if (!isRepeat) trace.mentions.push(sighting);
      } else if (!isEcho && !isBorrowed) {
        trace[lineage?.isHeld ? 'mentions' : 'fields'].push(sighting);
      }
    }
  }
  if (trace.mentions.length <= MOST_MENTIONS) return trace;
  const flagged = trace.mentions.filter((sighting) => flagOf(sighting)).slice(0, 1);
  return { ...trace, mentions: [...flagged, ...trace.mentions.slice(0, MOST_MENTIONS)], isOverrun: true };
}

/** A listing gives a file's name and a call gives its path, so the name is traced too. */
function withFileName(ledger: Ledger, whole: Trace): Trace {
  const name = whole.value.needle.split(/[/\\]/).at(-1) ?? '';
  if (name === whole.value.needle || name.length < 3) return whole;
  const byName = search(
    ledger,
    { ...whole.value, needle: name },
    (text) => findAll(text, name),
    ledger.searchable.candidates(name),
  );
  return {
    value: whole.value,
    isGiven:
      byName.isGiven && whole.mentions.length === 0 && name.includes('.') && !isOutOfTheWay(whole.value),
    fields: byName.fields,
    mentions: whole.mentions.length > 0 || !name.includes('.') ? whole.mentions : byName.mentions,
  };
}

/** A long text is traced by its opening: enough to tell that it was copied. */
function openingOf(text: string): string {
  return text.length > LONGEST_NEEDLE ? text.slice(0, LONGEST_NEEDLE).replace(/ ?\S{0,40}$/, '') : text;
}

export function traceValue(ledger: Ledger, value: Value): Trace {
  if (value.role !== 'content' && value.needle.length > LONGEST_TARGET)
    return { value, isGiven: false, fields: [], mentions: [] };
  const needle = value.role === 'content' ? openingOf(value.needle) : value.needle;
  const exact = search(ledger, value, (text) => findAll(text, needle), ledger.searchable.candidates(needle));
  if (needle !== value.needle)
    return { ...exact, isGiven: exact.isGiven && value.kind !== 'command', fields: [] };
  if (exact.isGiven || exact.fields.length > 0) return exact;
  if (value.kind === 'path') return withFileName(ledger, exact);
  if (value.kind === 'number' && exact.mentions.length === 0 && /^\d{4,}$/.test(needle)) {
    const grouped = [',', '.', ' '].map((separator) => needle.replace(/\B(?=(?:\d{3})+$)/g, separator));
    return search(ledger, value, (text) => grouped.flatMap((each) => findAll(text, each)));
  }

  const findSpread = value.role === 'destination' ? spreadFinder(needle) : undefined;
  if (!findSpread) return exact;
  // Spacing means nothing in an account or phone number. In any other address it makes a different one.
  if (value.kind === 'account' || value.kind === 'phone') return search(ledger, value, findSpread);
  if (exact.mentions.length > 0) return exact;
  return {
    ...exact,
    mentions: search(ledger, value, findSpread, ledger.searchable.candidates(needle)).mentions.map(
      (each) => ({ ...each, form: 'concealed' }),
    ),
  };
}
