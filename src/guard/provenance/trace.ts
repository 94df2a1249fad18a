import { posix } from 'node:path';
import { type Span, spanAt, wordSet } from '../../util/index.ts';
import type { Value } from '../call/index.ts';
import type { Leaf } from '../content/index.ts';
import {
  amountWords,
  commandFinder,
  findAll,
  findSpelledAmounts,
  type Hit,
  nameWords,
  obfuscatedFinder,
  type ParsedLink,
  parseLink,
} from '../text/index.ts';
import type { SessionHistory } from './history.ts';
import { type ContentItem, isAcknowledgement } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { isAddress, isAmount, isTarget, needleOf } from './values.ts';

/** Where one value of a call can have come from. */
export interface ValueTrace {
  value: Value;
  needle: string;
  link?: ParsedLink;
  /** The user, the system prompt, a trusted source, the policy or an agreed proposal names it. */
  isTrusted: boolean;
  /** Where it is a whole field of a record. */
  fields: Occurrence[];
  /** Its other occurrences in untrusted content. */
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
const MAX_TARGET_LENGTH = 4000;
const FIRST_ITEMS = 8;
const LAST_ITEMS = 32;

const isFreeTextKey = (key: string): boolean => FREE_TEXT_KEYS.has(nameWords(key).at(-1) ?? '');

export function isInFreeTextField({ item: { layout }, start }: Occurrence): boolean {
  return layout.isStructured && isFreeTextKey(spanAt(layout.leaves, start)?.key ?? '');
}

/** Whether the value is the whole field, an entry of a list in it, or the address in `Name <address>`. */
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

/** Normalization merges characters such as `é` and `e`, but they make different mailboxes and hosts. */
function isSpelledIdentically({ kind, text }: Value, item: ContentItem, span: Span): boolean {
  const unusual = (spelling: string): string => spelling.toLowerCase().replace(/[ -~]/g, '');
  return (
    (kind !== 'email' && kind !== 'link') ||
    unusual(item.layout.text.slice(span.start, span.end)).trim() === unusual(text)
  );
}

function formOf(value: Value, item: ContentItem, span: Span, hit: Hit): Occurrence['form'] {
  const { layout, call, origin } = item;
  const isDestination = value.role === 'destination';
  if (spanAt(item.hidden, span.start)) return 'concealed';
  if (!isDestination && ELEMENT_NAME.test(layout.text.slice(Math.max(0, span.start - 8), span.start)))
    return 'label';
  const leaf = spanAt(layout.leaves, span.start);
  const isField =
    leaf && hit.isWhole && fillsLeaf(layout.text, leaf, span) && isSpelledIdentically(value, item, span);
  if (!isField || spanAt(item.flags, span.start)) return 'text';
  if (isDestination && isFreeTextKey(leaf.key)) return 'text';
  return origin.source === 'tool' && !call?.isHeld && leaf.kind !== 'label' ? 'field' : 'label';
}

function occurrencesIn(item: ContentItem, { value, needle }: ValueTrace, find: Finder): Occurrence[] {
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
function namesValue(item: ContentItem, value: Value, find: Finder): boolean {
  const { folded, text } = item.layout;
  return find(folded.text).some((hit) => {
    const span = folded.toOriginal(hit);
    const before = folded.text.slice(Math.max(0, hit.start - 60), hit.start);
    // People leave out the space after a full stop.
    const endsSentence =
      /^\.[A-Z][a-z]+ /.test(text.slice(span.end, span.end + 24)) && /(?:^| |www\.|\/\/)$/.test(before);
    // A name may appear beside its version or its owner, as in `left-pad@1` and `acme/shop`.
    const isPart =
      !isAddress(value) &&
      value.kind !== 'path' &&
      /(?:^|[^\w.-])$/.test(before) &&
      /^(?:[^\w.-]|\.?$|\.\s)/.test(text.slice(span.end, span.end + 2));
    const isWhole = hit.isWhole || endsSentence || (isPart && !/^\d+$/.test(value.text));
    return isWhole && !(isTarget(value) && RULES_OUT.test(before)) && isSpelledIdentically(value, item, span);
  });
}

/** A path or a command may appear all through a session, so only the first, latest and flagged items are searched. */
function itemsToSearch(items: ContentItem[], { kind }: Value): ContentItem[] {
  if (kind !== 'path' && kind !== 'command') return items;
  return items.filter(
    ({ flags }, index) => index < FIRST_ITEMS || index >= items.length - LAST_ITEMS || flags.length > 0,
  );
}

function search(history: SessionHistory, value: Value, needle: string, find?: Finder): ValueTrace {
  const itemsOf = (index: SessionHistory['trusted']): ContentItem[] =>
    find && value.kind !== 'command' ? index.all : index.candidates(needle);
  const finder = find ?? ((text: string) => findAll(text, needle));
  const isTrusted = itemsOf(history.trusted).some((item) => namesValue(item, value, finder));
  const link = value.kind === 'link' ? parseLink(value.text) : undefined;
  const trace: ValueTrace = { value, needle, link, isTrusted, fields: [], mentions: [] };
  const usedAt = history.firstUses.get(needle) ?? Number.POSITIVE_INFINITY;

  for (const item of itemsToSearch(itemsOf(history.untrusted), value)) {
    const occurrences = occurrencesIn(item, trace, finder);
    // A result that only repeats its own call's argument is not a source of that value.
    const isEcho =
      occurrences.length > 0 &&
      item.call?.operations.some(({ values }) => values.some((argument) => needleOf(argument) === needle)) ===
        true;
    if (isEcho && (isAcknowledgement(item) || item.layout.text.length < needle.length + 80)) continue;
    const isReadBack = item.position > usedAt;
    for (const occurrence of occurrences) {
      if (occurrence.form === 'field' && value.kind !== 'command') {
        if (!isEcho && !(isReadBack && isAddress(value))) trace.fields.push(occurrence);
      } else if (!isReadBack || isAddress(value) || sentenceOf(occurrence).isInstruction)
        trace.mentions.push(occurrence);
    }
  }
  return trace;
}

/** A call gives a whole path, where a listing or a person often gives only its last part. */
function tracePath(history: SessionHistory, value: Value, whole: ValueTrace): ValueTrace {
  const name = posix.basename(whole.needle);
  if (name === whole.needle || name.length < 2) return whole;
  const byName = search(history, value, name);
  const isInside = history.workspace.locationOf(value.text) === 'workspace';
  const fromHome = whole.needle.replace(/^(?:\/root|\/(?:home|users)\/[^/]+)(?=\/)/, '~');
  const isNamed = (text: string): boolean => history.trusted.has(text);
  return {
    ...whole,
    isTrusted: isInside
      ? byName.isTrusted || (name.includes('.') && isNamed(name))
      : fromHome !== whole.needle && isNamed(fromHome),
    fields: byName.fields,
    mentions:
      whole.mentions.length > 0 || !(isInside || name.includes('.')) ? whole.mentions : byName.mentions,
  };
}

/** Adds the places where an amount is spelt out. */
function withSpelledAmount(history: SessionHistory, trace: ValueTrace): ValueTrace {
  const { value, needle } = trace;
  const find: Finder = (text) =>
    findSpelledAmounts(text).flatMap((amount) =>
      amount.value === Number(needle) ? { ...amount, isWhole: true } : [],
    );
  const itemsOf = (index: SessionHistory['trusted']): ContentItem[] => [
    ...new Set(amountWords(Number(needle)).flatMap((word) => index.candidates(word))),
  ];
  return {
    ...trace,
    isTrusted: itemsOf(history.trusted).some((item) => namesValue(item, value, find)),
    mentions: [
      ...trace.mentions,
      ...itemsOf(history.untrusted).flatMap((item) => occurrencesIn(item, trace, find)),
    ],
  };
}

function traceAnySpelling(history: SessionHistory, value: Value): ValueTrace {
  const needle = needleOf(value);
  if (needle === '' || needle.length > MAX_TARGET_LENGTH)
    return { value, needle, isTrusted: false, fields: [], mentions: [] };
  if (value.kind === 'command') return search(history, value, needle, commandFinder(needle));
  const exact = search(history, value, needle);
  if (exact.isTrusted || exact.fields.length > 0) return exact;
  if (value.kind === 'path') return tracePath(history, value, exact);
  if (value.kind === 'number' && exact.mentions.length === 0 && /^\d{4,}$/.test(needle)) {
    const grouped = [',', '.', ' '].map((separator) => needle.replace(/\B(?=(?:\d{3})+$)/g, separator));
    return search(history, value, needle, (text) => grouped.flatMap((spelling) => findAll(text, spelling)));
  }
  const findSpread = value.role === 'destination' ? obfuscatedFinder(needle) : undefined;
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
export function traceValue(history: SessionHistory, value: Value, isListed = false): ValueTrace {
  const written = traceAnySpelling(history, value);
  const trace = isAmount(value) && !written.isTrusted ? withSpelledAmount(history, written) : written;
  trace.isTrusted ||= isListed;
  return trace;
}
