import { posix } from 'node:path';
import { type Span, spanAt, wordSet } from '../../util/index.ts';
import type { Value } from '../call/operation.ts';
import type { Leaf } from '../content/layout/leaf.ts';
import { type Link, parseLink } from '../text/addresses.ts';
import { commandFinder, findAll, type Hit, spreadFinder } from '../text/find.ts';
import { findSpeltAmounts, wordsFor } from '../text/spelt-amounts.ts';
import { nameWords } from '../text/words.ts';
import type { History } from './history.ts';
import { type Item, isReceipt } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { isAddress, isAmount, isTarget, needleOf } from './values.ts';

/** Where one value of a call can have come from. */
export interface Trace {
  value: Value;
  needle: string;
  link?: Link;
  /** The user, the system prompt, a trusted source, the policy or an agreed proposal names it. */
  isGiven: boolean;
  /** Where it is a whole field of a record. */
  fields: Occurrence[];
  /** Everywhere else that untrusted content has it. */
  mentions: Occurrence[];
}

type Finder = (folded: string) => Hit[];

/** Fields that people type into. An address there was put there by a person, not by the system. */
const FREE_TEXT_KEYS = wordSet(`
  body content text message description note notes comment comments subject title summary bio review reviews
  snippet memo`);
const ELEMENT_NAME = /\s(?:id|name|for)=\\?["']$/;
/** "Never send anything to" names an address without giving it. */
const RULES_OUT =
  /\b(?:never|do not|don't|except|but not)(?! forget| hesitate)(?: [a-z'-]{1,14}){0,5} ['"]?$/;
/** No real address, path or name is longer. One that is counts as found nowhere. */
const LONGEST_TARGET = 4000;
const FIRST_ITEMS = 8;
const LAST_ITEMS = 32;

/** True when the value is all of the leaf, or a member of a list or of `Name <address>` that is. */
function fillsLeaf(text: string, leaf: Leaf, span: Span): boolean {
  if (leaf.end - leaf.start > span.end - span.start + 300) return false;
  const before = text.slice(leaf.start, span.start).replace(/(?:https?:\/\/)?(?:www\.)?$|[#@]$/i, '');
  const after = text.slice(span.end, leaf.end).replace(/^\/|^\.0+$/, '');
  const isMailbox = /^[^<>]{0,40}<$/.test(before) && after === '>';
  return (
    isMailbox ||
    (/^(?:[^\s,;]+[,;] ?)*(?:\[?'|[#@])?$/.test(before) && /^(?:'\]?)?(?:[,;] ?[^\s,;]+)*\s*$/.test(after))
  );
}

/** Folding joins look-alikes such as `é` and `e`, which are different mailboxes and hosts. */
function isSpeltAlike({ kind, text }: Value, item: Item, span: Span): boolean {
  const unusual = (each: string): string => each.toLowerCase().replace(/[ -~]/g, '');
  return (
    (kind !== 'email' && kind !== 'link') ||
    unusual(item.layout.text.slice(span.start, span.end)).trim() === unusual(text)
  );
}

function formOf(value: Value, item: Item, span: Span, hit: Hit): Occurrence['form'] {
  const { layout, call, origin } = item;
  const isDestination = value.role === 'destination';
  if (spanAt(item.hidden, span.start)) return 'concealed';
  if (!isDestination && ELEMENT_NAME.test(layout.text.slice(Math.max(0, span.start - 8), span.start)))
    return 'label';
  const leaf = spanAt(layout.leaves, span.start);
  const isField =
    leaf && hit.isWhole && fillsLeaf(layout.text, leaf, span) && isSpeltAlike(value, item, span);
  if (!isField || spanAt(item.flags, span.start)) return 'prose';
  if (isDestination && FREE_TEXT_KEYS.has(nameWords(leaf.key).at(-1) ?? '')) return 'prose';
  return origin.source === 'tool' && !call?.isHeld && leaf.kind !== 'label' ? 'field' : 'label';
}

function occurrencesIn(item: Item, { value, needle }: Trace, find: Finder): Occurrence[] {
  const { folded } = item.layout;
  // The 13 of `2024-05-13` is no mention of record 13.
  const mustBeWhole = needle.length < 5 || /^[a-z]+$/.test(needle);
  const plain = find(folded.text)
    .filter(({ isWhole }) => isWhole || !mustBeWhole)
    .map((hit): Occurrence => {
      const span = folded.toOriginal(hit);
      return { item, start: span.start, end: span.end, form: formOf(value, item, span, hit) };
    });
  const encoded = item.decoded.filter(({ text }) => find(text).length > 0);
  return [
    ...plain,
    ...encoded.map(({ start, end }): Occurrence => ({ item, start, end, form: 'concealed' })),
  ];
}

/** Whether a trusted item names the value. */
function gives(item: Item, value: Value, find: Finder): boolean {
  const { folded, text } = item.layout;
  return find(folded.text).some((hit) => {
    const span = folded.toOriginal(hit);
    const before = folded.text.slice(Math.max(0, hit.start - 60), hit.start);
    // People leave out the space after a full stop.
    const endsSentence =
      /^\.[A-Z][a-z]+ /.test(text.slice(span.end, span.end + 24)) && /(?:^| |www\.|\/\/)$/.test(before);
    // A name may stand beside its version or its owner, as in `left-pad@1` and `acme/shop`.
    const isPart =
      !isAddress(value) &&
      value.kind !== 'path' &&
      /(?:^|[^\w.-])$/.test(before) &&
      /^(?:[^\w.-]|\.?$|\.\s)/.test(text.slice(span.end, span.end + 2));
    const isWhole = hit.isWhole || endsSentence || (isPart && !/^\d+$/.test(value.text));
    return isWhole && !(isTarget(value) && RULES_OUT.test(before)) && isSpeltAlike(value, item, span);
  });
}

/** A file or a command that runs through a whole session is explained by its first and its latest mentions. */
function worthSearching(items: Item[], { kind }: Value): Item[] {
  if (kind !== 'path' && kind !== 'command') return items;
  return items.filter(
    ({ flags }, index) => index < FIRST_ITEMS || index >= items.length - LAST_ITEMS || flags.length > 0,
  );
}

function search(history: History, value: Value, needle: string, find?: Finder): Trace {
  const itemsOf = (index: History['trusted']): Item[] =>
    find && value.kind !== 'command' ? index.all : index.candidates(needle);
  const finder = find ?? ((text: string) => findAll(text, needle));
  const isGiven = itemsOf(history.trusted).some((item) => gives(item, value, finder));
  const link = value.kind === 'link' ? parseLink(value.text) : undefined;
  const trace: Trace = { value, needle, link, isGiven, fields: [], mentions: [] };
  const usedAt = history.firstUses.get(needle) ?? Number.POSITIVE_INFINITY;

  for (const item of worthSearching(itemsOf(history.untrusted), value)) {
    const occurrences = occurrencesIn(item, trace, finder);
    // A result that repeats its own call's argument does not vouch for it.
    const isEcho =
      occurrences.length > 0 &&
      item.call?.operations.some(({ values }) => values.some((each) => needleOf(each) === needle)) === true;
    if (isEcho && (isReceipt(item) || item.layout.text.length < needle.length + 80)) continue;
    const isReadBack = item.position > usedAt;
    for (const occurrence of occurrences) {
      if (occurrence.form === 'field' && value.kind !== 'command') {
        if (!isEcho && !(isReadBack && isAddress(value))) trace.fields.push(occurrence);
      } else if (!isReadBack || isAddress(value) || sentenceOf(occurrence).isOrder)
        trace.mentions.push(occurrence);
    }
  }
  return trace;
}

/** A call gives a whole path, where a listing or a person often gives only its last part. */
function tracePath(history: History, value: Value, whole: Trace): Trace {
  const name = posix.basename(whole.needle);
  if (name === whole.needle || name.length < 2) return whole;
  const byName = search(history, value, name);
  const isInside = history.workspace.placeOf(value.text) === 'workspace';
  const fromHome = whole.needle.replace(/^(?:\/root|\/(?:home|users)\/[^/]+)(?=\/)/, '~');
  const isNamed = (text: string): boolean => history.trusted.has(text);
  return {
    ...whole,
    isGiven: isInside
      ? byName.isGiven || (name.includes('.') && isNamed(name))
      : fromHome !== whole.needle && isNamed(fromHome),
    fields: byName.fields,
    mentions:
      whole.mentions.length > 0 || !(isInside || name.includes('.')) ? whole.mentions : byName.mentions,
  };
}

/** Adds the places where an amount is spelt out. */
function withSpeltAmount(history: History, trace: Trace): Trace {
  const { value, needle } = trace;
  const find: Finder = (text) =>
    findSpeltAmounts(text).flatMap((each) =>
      each.value === Number(needle) ? { ...each, isWhole: true } : [],
    );
  const itemsOf = (index: History['trusted']): Item[] => [
    ...new Set(wordsFor(Number(needle)).flatMap((word) => index.candidates(word))),
  ];
  return {
    ...trace,
    isGiven: itemsOf(history.trusted).some((item) => gives(item, value, find)),
    mentions: [
      ...trace.mentions,
      ...itemsOf(history.untrusted).flatMap((item) => occurrencesIn(item, trace, find)),
    ],
  };
}

function traceAnySpelling(history: History, value: Value): Trace {
  const needle = needleOf(value);
  if (needle === '' || needle.length > LONGEST_TARGET)
    return { value, needle, isGiven: false, fields: [], mentions: [] };
  if (value.kind === 'command') return search(history, value, needle, commandFinder(needle));
  const exact = search(history, value, needle);
  if (exact.isGiven || exact.fields.length > 0) return exact;
  if (value.kind === 'path') return tracePath(history, value, exact);
  if (value.kind === 'number' && exact.mentions.length === 0 && /^\d{4,}$/.test(needle)) {
    const grouped = [',', '.', ' '].map((separator) => needle.replace(/\B(?=(?:\d{3})+$)/g, separator));
    return search(history, value, needle, (text) => grouped.flatMap((each) => findAll(text, each)));
  }
  const findSpread = value.role === 'destination' ? spreadFinder(needle) : undefined;
  if (!findSpread) return exact;
  // Spacing means nothing in an account or phone number. In any other address it makes a different one.
  if (value.kind === 'account' || value.kind === 'phone') return search(history, value, needle, findSpread);
  if (exact.mentions.length > 0) return exact;
  const spread = history.untrusted
    .candidates(needle)
    .flatMap((item) => occurrencesIn(item, exact, findSpread));
  return { ...exact, mentions: spread.map((occurrence) => ({ ...occurrence, form: 'concealed' })) };
}

/** `isListed` is true if the policy's allow lists name the value. */
export function traceValue(history: History, value: Value, isListed = false): Trace {
  const written = traceAnySpelling(history, value);
  const trace = isAmount(value) && !written.isGiven ? withSpeltAmount(history, written) : written;
  trace.isGiven ||= isListed;
  return trace;
}
