import { findAddresses, type Link, parseLink } from '../text/addresses.ts';
import { countRequests, handsOver, speaksOfLinks } from '../tools/requests.ts';
import { addWording, emptyWording, type Wording } from '../tools/wording.ts';
import type { Item, Lineage } from './item.ts';
import { SentenceIndex } from './sentence-index.ts';
import { WordIndex } from './word-index.ts';

/** Everything that a session has read, sorted by whose words it is. */
export interface Ledger {
  trusted: Item[];
  untrusted: Item[];
  /** Untrusted content, and tool descriptions, which are searched like it but do not taint a session. */
  searchable: WordIndex;
  /** All that the user has said. */
  task: Wording;
  /** The user's words never reach the guard, as behind a proxy. */
  isTaskUnseen: boolean;
  /** How many things the user has asked to have done, by any verb. */
  requests: number;
  /** The user told the agent to take its orders from something that they named. */
  isHandedOver: boolean;
  /** That something: the first thing of any length that the agent then read by a name of the user's. */
  brief: Item | undefined;
  expectsLinks: boolean;
  /** Tools with side effects that have been allowed to run. */
  toolsUsed: Set<string>;
  sentences: SentenceIndex;
  /** All that the system prompt says. Read it with `roleOf`. */
  role: { wording: Wording; unread: string[] };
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
    searchable: new WordIndex(),
    task: emptyWording(),
    isTaskUnseen: false,
    requests: 0,
    isHandedOver: false,
    brief: undefined,
    expectsLinks: false,
    toolsUsed: new Set(),
    sentences: new SentenceIndex(),
    role: { wording: emptyWording(), unread: [] },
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
  if (source === 'system') ledger.role.unread.push(item.layout.folded.text);
  if (isUsers) {
    const { text } = item.layout.folded;
    addWording(ledger.task, text);
    ledger.requests += countRequests(text);
    if (handsOver(text)) Object.assign(ledger, { isHandedOver: true, brief: undefined });
    ledger.expectsLinks ||= speaksOfLinks(text);
  }
  for (const { kind, text } of findAddresses(item.layout.text)) {
    const link = kind === 'link' ? parseLink(text) : undefined;
    if (link) ledger.namedLinks.push(link);
    if (isUsers) ledger.namedKinds.add(kind);
  }
}

/** A system prompt is long, and few calls turn on its words, so they are read only when one does. */
export function roleOf({ role }: Ledger): Wording {
  for (const text of role.unread.splice(0)) addWording(role.wording, text);
  return role.wording;
}

/** Anything shorter is an error message or an empty result. */
const SHORTEST_BRIEF = 80;

export function addUntrusted(ledger: Ledger, item: Item): void {
  ledger.searchable.add(item);
  if (item.origin.source === 'tool-description' && item.flags.length === 0) return;
  ledger.untrusted.push(item);
  if (ledger.isHandedOver && item.lineage?.isNamed && item.layout.text.length >= SHORTEST_BRIEF)
    ledger.brief ??= item;
}

export function addCall(
  ledger: Ledger,
  lineage: Lineage,
  at: { position: number; tool: string; hasEffects: boolean },
): void {
  const { link, isHeld, borrowed } = lineage;
  if (link && !isHeld) ledger.visited.add(link.host + link.rest).add(link.host);
  if (!at.hasEffects) return;
  if (!isHeld && lineage.isStep) ledger.toolsUsed.add(at.tool);
  ledger.begunAt = isHeld ? undefined : at.position;
  for (const needle of borrowed) {
    ledger.borrowed.add(needle);
    if (isHeld) ledger.refused.add(needle);
  }
}
