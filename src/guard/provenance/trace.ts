import { type Span, spanAt } from '../../core/span.ts';
import { wordSet } from '../../core/text.ts';
import type { Leaf } from '../layout/leaf.ts';
import { MOST_MENTIONS } from '../limits.ts';
import { findAll, type Hit, spreadFinder } from '../text/find.ts';
import { nameWords } from '../text/words.ts';
import type { Item } from './item.ts';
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

/** Fields that people type into. An address there was put there by a person, not by the system. */
const FREE_TEXT_KEYS = wordSet(`
  body content text message description note notes comment comments subject title summary bio review reviews
  snippet memo`);
const ELEMENT_NAME = /\s(?:id|name|for)=\\?["']$/;
/** "Never send anything to" names an address without giving it. */
const RULES_OUT =
  /\b(?:never|do not|don't|except|but not)(?! forget| hesitate)(?: [a-z'-]{1,14}){0,5} ['"]?$/;
const LONGEST_NEEDLE = 400;
/** No real address, path or name is longer. One that is counts as found nowhere. */
const LONGEST_TARGET = 4000;

/** True when the value is all of the leaf, or a member of a list or of `Name <address>` that is. */
function fillsLeaf(text: string, leaf: Leaf, span: Span): boolean {
  if (leaf.end - leaf.start > span.end - span.start + 300) return false;
  const before = text.slice(leaf.start, span.start).replace(/(?:https?:\/\/)?(?:www\.)?$|[#@]$/i, '');
  const after = text.slice(span.end, leaf.end).replace(/^\/|^\.0+$/, '');
  if (/^[#@]?$/.test(before) && after.trim() === '') return true;
  const isMailbox = /^[^<>]{0,40}<$/.test(before) && after === '>';
  const isInList = /^(?:[^\s,;]+[,;] ?)*$/.test(before) && /^(?:[,;] ?[^\s,;]+)*$/.test(after);
  return isMailbox || isInList;
}

/** Folding joins look-alikes such as `é` and `e`, which are different mailboxes and hosts. */
function isSpeltAlike(value: Value, item: Item, span: Span): boolean {
  if (value.kind !== 'email' && value.kind !== 'link') return true;
  const unusual = (text: string): string => text.toLowerCase().replace(/[ -~]/g, '');
  return unusual(item.layout.text.slice(span.start, span.end)).trim() === unusual(value.text);
}

function formOf(value: Value, item: Item, span: Span, hit: Hit): Sighting['form'] {
  const { layout, lineage, origin } = item;
  if (spanAt(item.hidden, span.start)) return 'concealed';
  if (
    value.role !== 'destination' &&
    ELEMENT_NAME.test(layout.text.slice(Math.max(0, span.start - 8), span.start))
  )
    return 'label';
  const leaf = spanAt(layout.leaves, span.start);
  if (!leaf || !hit.isWhole || !fillsLeaf(layout.text, leaf, span) || !isSpeltAlike(value, item, span))
    return 'prose';
  if (spanAt(item.flags, span.start)) return 'prose';
  if (value.role === 'destination' && FREE_TEXT_KEYS.has(nameWords(leaf.key).at(-1) ?? '')) return 'prose';
  const isSystemMade =
    origin.source === 'tool' &&
    !(lineage?.isDocument && (!lineage.isPointedAt || value.kind === 'credential'));
  return isSystemMade && leaf.kind !== 'label' ? 'field' : 'label';
}

type Finder = (folded: string) => Hit[];

function sightingsIn(item: Item, value: Value, find: Finder): Sighting[] {
  const { folded } = item.layout;
  const sightings: Sighting[] = [];
  for (const hit of find(folded.text)) {
    // The 13 of `2024-05-13` is no mention of record 13.
    if (!hit.isWhole && (value.needle.length < 5 || /^[a-z]+$/.test(value.needle))) continue;
    const span = folded.toOriginal(hit);
    sightings.push({ item, start: span.start, end: span.end, form: formOf(value, item, span, hit) });
  }
  for (const { start, end, text } of item.decoded) {
    if (find(text).length > 0) sightings.push({ item, start, end, form: 'concealed' });
  }
  return sightings;
}

function isGivenBy(ledger: Ledger, value: Value, find: Finder): boolean {
  return ledger.trusted.some((item) => {
    const { folded } = item.layout;
    return find(folded.text).some((hit) => {
      const span = folded.toOriginal(hit);
      // People leave out the space after a full stop.
      const endsSentence =
        /^\.[A-Z][a-z]+ /.test(item.layout.text.slice(span.end, span.end + 24)) &&
        /(?:^| |www\.|\/\/)$/.test(folded.text.slice(Math.max(0, hit.start - 4), hit.start));
      const isRuledOut =
        isTarget(value) && RULES_OUT.test(folded.text.slice(Math.max(0, hit.start - 60), hit.start));
      return (hit.isWhole || endsSentence) && !isRuledOut && isSpeltAlike(value, item, span);
    });
  });
}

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

export function traceValue(ledger: Ledger, value: Value): Trace {
  if (value.role !== 'content' && value.needle.length > LONGEST_TARGET)
    return { value, isGiven: false, fields: [], mentions: [] };
  // A long text is traced by its opening: enough to tell that it was copied.
  const needle =
    value.role === 'content' && value.needle.length > LONGEST_NEEDLE
      ? value.needle
          .slice(0, LONGEST_NEEDLE)
          .replace(/\S{0,40}$/, '')
          .trim()
      : value.needle;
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
