import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { createSessionCache, requireSmall, type SessionLimits } from '../../../../sessions/index.ts';
import type { SessionState } from '../../../../store/index.ts';
import { sum } from '../../../../util/index.ts';
import { type HistoryItem, type JsonNode, nodesAt } from '../../../message-formats/index.ts';

interface KnownResponse {
  /** Its whole conversation, as the provider now keeps it. */
  history: HistoryItem[];
  heldCalls: JsonNode[];
}

/** What a request refers to by id. Either gives undefined for what the gateway does not know. */
export interface References {
  previous: KnownResponse | undefined;
  /** Returns the item that an `item_reference` names, and any other item as it is. */
  resolve(item: JsonNode): JsonNode | undefined;
}

type CacheEntry = { characters: number; response?: KnownResponse; item?: JsonNode };

const CACHE_ENTRIES_PER_SESSION = 110;
/** A history item is stored again after this share of `sessionMinutes`, and is kept that much longer than a response. */
const RENEWAL_SHARE = 0.25;
const MAX_RECENTLY_STORED = 100_000;

const keyOf = (kind: 'response' | 'item' | 'step', caller: string, id: unknown): string =>
  hash('sha256', `${kind} ${caller} ${id}`, 'base64');

const isReference = (item: JsonNode): boolean => item.type === 'item_reference' || (!item.type && !item.role);

/**
 * The gateway's copy of the responses that a provider stores, so that a request may refer to them. Each response repeats
 * the history of the one before, so the store has each history item once, and a response as a list of `stepKeys`.
 */
export class StoredResponses {
  private readonly cache;
  private readonly historyKeys = new WeakMap<HistoryItem, string>();
  private readonly recentlyStored: LRUCache<string, true>;
  private readonly minutes: { response: number; history: number };

  constructor(
    private readonly limits: SessionLimits,
    private readonly shared: SessionState,
  ) {
    const { maxSessions, sessionMinutes } = limits;
    const maxEntries = maxSessions * CACHE_ENTRIES_PER_SESSION;
    this.cache = createSessionCache<CacheEntry>({ ...limits, maxSessions: maxEntries });
    this.minutes = { response: sessionMinutes, history: sessionMinutes * (1 + RENEWAL_SHARE) };
    const ttl = Math.ceil(sessionMinutes * RENEWAL_SHARE * 60_000);
    // The store uses the wall clock, which keeps running while the machine sleeps.
    this.recentlyStored = new LRUCache({ max: MAX_RECENTLY_STORED, ttl, perf: Date });
  }

  /** A small request may refer to a large history. */
  private readonly checkSize = (bytes: number): void => requireSmall('history', bytes, this.limits);

  /** Finds what a request refers to, in memory or else in the store. */
  async load(caller: string, request: JsonNode): Promise<References> {
    const { previous_response_id: previousId } = request;
    const previousKey = previousId ? keyOf('response', caller, previousId) : '';
    const references = Array.isArray(request.input) ? nodesAt(request, 'input').filter(isReference) : [];
    const keys = [previousKey, ...references.map(({ id }) => keyOf('item', caller, id))];
    const missing = keys.filter((key) => key && !this.cache.get(key));
    const stored =
      missing.length > 0 ? await this.shared.readCache(missing, this.minutes.response, this.checkSize) : [];
    for (const [key, text] of stored) {
      const { item, stepKeys, heldCalls } = JSON.parse(text);
      const entry = stepKeys
        ? await this.loadResponse(stepKeys, heldCalls)
        : { item, characters: text.length };
      if (entry) this.cache.set(key, entry);
    }
    return {
      previous: this.cache.get(previousKey)?.response,
      resolve: (item) => (isReference(item) ? this.cache.get(keyOf('item', caller, item.id))?.item : item),
    };
  }

  /** `added` is the part of the history that this response does not share with the one before. */
  async save(
    caller: string,
    { id, output, added }: { id: unknown; output: JsonNode[]; added: HistoryItem[] },
    response: KnownResponse,
  ): Promise<void> {
    const key = keyOf('response', caller, id);
    this.cache.set(key, { response, characters: JSON.stringify(added).length });
    const notes = new Map<string, string>();
    for (const item of output) {
      const [itemKey, text] = [keyOf('item', caller, item.id), JSON.stringify({ item })];
      this.cache.set(itemKey, { item, characters: text.length });
      notes.set(itemKey, text);
    }
    const stepKeys = await this.saveHistory(caller, response.history);
    notes.set(key, JSON.stringify({ stepKeys, heldCalls: response.heldCalls }));
    await this.shared.writeCache(notes, this.minutes.response);
  }

  private async saveHistory(caller: string, history: HistoryItem[]): Promise<string[]> {
    const notes = new Map<string, string>();
    const keys = history.map((item) => {
      const key = this.historyKeys.get(item) ?? keyOf('step', caller, JSON.stringify(item));
      this.historyKeys.set(item, key);
      if (!this.recentlyStored.has(key)) notes.set(key, JSON.stringify(item));
      return key;
    });
    await this.shared.writeCache(notes, this.minutes.history);
    for (const key of notes.keys()) this.recentlyStored.set(key, true);
    return keys;
  }

  /** A response that has lost any of its history counts as unknown. */
  private async loadResponse(keys: string[], heldCalls: JsonNode[]): Promise<CacheEntry | undefined> {
    const notes = await this.shared.readCache(keys, this.minutes.history, this.checkSize);
    const texts = keys.flatMap((key) => notes.get(key) ?? []);
    if (texts.length < keys.length) return undefined;
    const history = texts.map((text) => JSON.parse(text));
    return { response: { history, heldCalls }, characters: sum(texts.map(({ length }) => length)) };
  }
}
