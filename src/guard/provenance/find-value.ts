import { type Span, spanAt } from '../../core/span.ts';
import { wordSet } from '../../core/text.ts';
import type { Leaf } from '../layout/leaf.ts';
import type { Hit } from '../text/find.ts';
import { nameWords } from '../text/words.ts';
import type { Item } from './item.ts';
import type { Ledger } from './ledger.ts';
import type { Sighting } from './sighting.ts';
import { isTarget, type Value } from './value.ts';

/** Fields that people type into. An address there was put there by a person, not by the system. */
const FREE_TEXT_KEYS = wordSet(`
  body content text message description note notes comment comments subject title summary bio review reviews
  snippet memo`);

const ELEMENT_NAME = /\s(?:id|name|for)=\\?["']$/;

/** "Never send anything to" names an address without giving it. */
const RULES_OUT =
  /\b(?:never|do not|don't|except|but not)(?! forget| hesitate)(?: [a-z'-]{1,14}){0,5} ['"]?$/;

export type Finder = (folded: string) => Hit[];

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

export function sightingsIn(item: Item, value: Value, find: Finder): Sighting[] {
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

export function isGivenBy(ledger: Ledger, value: Value, find: Finder): boolean {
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
