import { mergeSpans, type Span } from '../../core/span.ts';
import { findHiddenMarkup } from '../inform/hidden-markup.ts';
import type { Layout } from '../layout/layout.ts';
import type { Link } from '../text/addresses.ts';
import { type Decoded, decodeEmbedded } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import type { Evidence, Finding } from '../types.ts';
import type { Passage } from './passage.ts';

/** What the guard knew about a call when it was made, which decides how far its result is believed. */
export interface Lineage {
  /** The user named what the call read. */
  isNamed: boolean;
  /** That, or something that the user named led to it. */
  isPointedAt: boolean;
  /** The call fetched a file or a page, whose author chose every byte of it. */
  isDocument: boolean;
  /** The call took one of the task's steps, as far as can be told. */
  isStep: boolean;
  /** Its result is the system's own answer to a step that was allowed. */
  isReceipt: boolean;
  isHeld: boolean;
  link?: Link;
  /** The call's own values. A result that repeats them does not vouch for them. */
  echoes: string[];
  /** Those of them that only untrusted prose had supplied. */
  borrowed: string[];
}

/** A longer answer to a step has room for what outsiders wrote. */
export const LONGEST_RECEIPT = 300;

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
  /** The position of its event in the session. */
  position: number;
  origin: Pick<Evidence, 'source' | 'tool' | 'callId'>;
  lineage?: Lineage;
  /** Sorted and disjoint. */
  flags: (Span & { isCertain: boolean })[];
  /** Sentences already worked out, by their start. */
  passages: Map<number, Passage>;
  /** How far it could have steered the agent: not at all, as any sentence might, or as an order would. */
  voice?: 'data' | 'prose' | 'orders';
}

export function createItem(
  reading: Reading,
  about: Pick<Item, 'position' | 'origin' | 'lineage'>,
  findings: Finding[],
): Item {
  const certain = findings.filter(({ severity }) => severity === 'high').map(({ span }) => span);
  const suspect = findings.filter(({ severity }) => severity === 'medium').map(({ span }) => span);
  const flags = mergeSpans([
    ...certain.map((span) => ({ ...span, isCertain: true })),
    ...suspect.map((span) => ({ ...span, isCertain: false })),
  ]);
  const decoded = reading.decoded.map((each) => ({ ...each, text: foldValue(each.text) }));
  const { position, origin, lineage } = about;
  return {
    layout: reading.layout,
    hidden: reading.hidden,
    decoded,
    position,
    origin,
    lineage,
    flags,
    passages: new Map(),
  };
}
