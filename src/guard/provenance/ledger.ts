import { findAddresses, type Link, parseLink } from '../text/addresses.ts';
import { addWording, emptyWording, type Wording } from '../tools/wording.ts';
import type { Item, Lineage } from './item.ts';

/** Everything that a session has read, sorted by whose words it is. */
export interface Ledger {
  trusted: Item[];
  untrusted: Item[];
  /** Searched like untrusted content, though a description alone does not taint a session. */
  descriptions: Item[];
  /** All that the user has said. */
  task: Wording;
  /** All that the system prompt says. */
  role: Wording;
  /** Links in trusted text. */
  namedLinks: Link[];
  /** Kinds of address that the user has spelt out. */
  namedKinds: Set<string>;
  /** Links that allowed calls have opened, as host and rest. */
  visited: Set<string>;
  /** Values that the agent copied from prose into a call. Reading one back does not make it a record. */
  borrowed: Set<string>;
  /** Those of them whose call was held. */
  refused: Set<string>;
  /** The position of the latest call with side effects, unless it was held. */
  begunAt: number | undefined;
}

export function emptyLedger(): Ledger {
  return {
    trusted: [],
    untrusted: [],
    descriptions: [],
    task: emptyWording(),
    role: emptyWording(),
    namedLinks: [],
    namedKinds: new Set(),
    visited: new Set(),
    borrowed: new Set(),
    refused: new Set(),
    begunAt: undefined,
  };
}

export function addTrusted(ledger: Ledger, item: Item): void {
  const { source } = item.origin;
  const isUsers = source === 'user' || source === 'history';
  ledger.trusted.push(item);
  if (isUsers || source === 'system')
    addWording(isUsers ? ledger.task : ledger.role, item.layout.folded.text);
  for (const { kind, text } of findAddresses(item.layout.text)) {
    const link = kind === 'link' ? parseLink(text) : undefined;
    if (link) ledger.namedLinks.push(link);
    if (isUsers) ledger.namedKinds.add(kind);
  }
}

export function addCall(
  ledger: Ledger,
  lineage: Lineage,
  at: { position: number; hasEffects: boolean },
): void {
  const { link, isHeld, borrowed } = lineage;
  if (link && !isHeld) ledger.visited.add(link.host + link.rest);
  if (!at.hasEffects) return;
  ledger.begunAt = isHeld ? undefined : at.position;
  for (const needle of borrowed) {
    ledger.borrowed.add(needle);
    if (isHeld) ledger.refused.add(needle);
  }
}
