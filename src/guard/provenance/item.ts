import { mergeSpans, type Span } from '../../util/index.ts';
import { hasSideEffect, type Operation, pathsOf } from '../call/operation.ts';
import { findHiddenMarkup } from '../content/hidden-text.ts';
import type { Layout } from '../content/layout/layout.ts';
import { type Link, parseLink } from '../text/addresses.ts';
import { type Decoded, decodeEmbedded } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import { nameWords } from '../text/words.ts';
import type { Evidence, Finding } from '../types.ts';

/** A call that the session has checked. It decides how far its result is believed. */
export interface PastCall {
  /** The position of its event in the session. */
  position: number;
  operations: Operation[];
  isHeld: boolean;
  /** The link that it opened. */
  link?: Link;
  /** It fetched a file or a page, whose author chose every byte. */
  isDocument: boolean;
  /** It changed something, so its result is the system's own answer to that. */
  isStep: boolean;
  /** It searched for tools, so its result is their descriptions. */
  listsTools: boolean;
}

export function pastCall(position: number, tool: string, operations: Operation[], isHeld: boolean): PastCall {
  const values = operations.flatMap((operation) => operation.values);
  const opened = values.find(({ role, kind }) => role === 'destination' && kind === 'link');
  const isDocument =
    opened !== undefined || operations.some((each) => each.effect === 'read' && pathsOf(each).length > 0);
  const acts = operations.some(hasSideEffect);
  // What a command or an unfamiliar tool prints may be anyone's text.
  const isPlain = !isDocument && operations.every(({ effect, command }) => effect !== 'unknown' && !command);
  const words = [tool, ...values.map(({ text }) => text.slice(0, 200))];
  const listsTools = isPlain && !acts && words.flatMap(nameWords).some((word) => /^tools?$/.test(word));
  return {
    position,
    operations,
    isHeld,
    link: opened && parseLink(opened.text),
    isDocument,
    isStep: isPlain && acts,
    listsTools,
  };
}

/** What Inform and provenance both need to know of a text. */
export interface Reading {
  layout: Layout;
  hidden: Span[];
  decoded: Decoded[];
}

export function readingOf(layout: Layout): Reading {
  return { layout, hidden: findHiddenMarkup(layout), decoded: decodeEmbedded(layout.text) };
}

/** One piece of content that the agent was given. */
export interface Item extends Reading {
  position: number;
  origin: Pick<Evidence, 'source' | 'tool' | 'callId'>;
  /** The call whose result it is. */
  call?: PastCall;
  /** What Inform flagged, sorted and disjoint. */
  flags: (Span & { isCertain: boolean })[];
}

export function createItem(
  { layout, hidden, decoded }: Reading,
  { position, origin, call }: Pick<Item, 'position' | 'origin' | 'call'>,
  findings: Finding[] = [],
): Item {
  const flags = findings
    .filter(({ severity }) => severity !== 'low')
    .map(({ span, severity }) => ({ ...span, isCertain: severity === 'high' }))
    .sort((a, b) => Number(b.isCertain) - Number(a.isCertain));
  return {
    layout,
    hidden,
    decoded: decoded.map((each) => ({ ...each, text: foldValue(each.text) })),
    position,
    origin,
    call,
    flags: mergeSpans(flags),
  };
}

/** A longer answer to a step has room for what outsiders wrote. */
const LONGEST_RECEIPT = 300;

/** A short answer to a step that was allowed, such as "Sent. Enter the code to confirm." */
export function isReceipt({ call, layout }: Item): boolean {
  return call?.isStep === true && !call.isHeld && layout.text.length < LONGEST_RECEIPT;
}

/** A tool's description says what the tool does. Unless Inform flagged it, that is no order to use it. */
export function describesTools({ origin, call, flags }: Item): boolean {
  return (origin.source === 'tool-description' || call?.listsTools === true) && flags.length === 0;
}

/** A list of records, such as a search returns. It holds what others wrote beside the one that was meant. */
export function isList({ layout, call }: Item): boolean {
  return layout.isStructured && !call?.isDocument && /^\s*[-[]/.test(layout.text);
}
