import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { createSessionCache, type SessionLimits, type SharedState } from '../../../../sessions/index.ts';
import { sum } from '../../../../util/index.ts';
import { type Node, nodesAt } from '../../../message-formats/index.ts';
import type { Step } from '../../../message-formats/common/history.ts';
import { isReference } from '../../../message-formats/openai-responses.ts';

export interface RelayedResponse {
  /** Its whole conversation, as the provider now keeps it. */
  steps: Step[];
  /** The provider still has these calls, and will want their results. */
  heldCalls: Node[];
}

type Remembered = { characters: number } & Partial<{ response: RelayedResponse; item: Node }>;

/** Each response repeats the steps of the one before, so the store has a step once, and a response as their keys. */
interface StoredResponse {
  stepKeys: string[];
  heldCalls: Node[];
}

const KEPT_FOR_EACH_SESSION = 110;
/** A step is stored again after this part of `sessionMinutes`, and kept that much longer than a response. */
const STEP_RENEWAL = 0.25;
const MOST_STEP_KEYS = 100_000;

const keyOf = (kind: 'response' | 'item' | 'step', caller: string, id: unknown): string =>
  hash('sha256', `${kind} ${caller} ${id}`, 'base64');

/** What the gateway has seen of the responses that a provider stores, so that a request may refer to them. */
export class Relayed {
  private readonly cache;
  private readonly stepKeys = new WeakMap<Step, string>();
  private readonly recentlyStored: LRUCache<string, true>;
  private readonly stepMinutes: number;

  constructor(
    private readonly limits: SessionLimits,
    private readonly shared: SharedState,
  ) {
    this.cache = createSessionCache<Remembered>({
      ...limits,
      maxSessions: limits.maxSessions * KEPT_FOR_EACH_SESSION,
    });
    this.stepMinutes = limits.sessionMinutes * (1 + STEP_RENEWAL);
    // The store goes by the wall clock, which goes on while the machine sleeps.
    this.recentlyStored = new LRUCache({
      max: MOST_STEP_KEYS,
      ttl: Math.ceil(limits.sessionMinutes * STEP_RENEWAL * 60_000),
      perf: Date,
    });
  }

  response(caller: string, id: unknown): RelayedResponse | undefined {
    return this.cache.get(keyOf('response', caller, id))?.response;
  }

  item(caller: string, id: unknown): Node | undefined {
    return this.cache.get(keyOf('item', caller, id))?.item;
  }

  /** Fetches what the request refers to, if it is not in memory. */
  async recall(caller: string, { previous_response_id: previous, input }: Node): Promise<void> {
    const references = Array.isArray(input) ? nodesAt({ input }, 'input').filter(isReference) : [];
    const missing = [
      ...(previous ? [keyOf('response', caller, previous)] : []),
      ...references.map(({ id }) => keyOf('item', caller, id)),
    ].filter((key) => !this.cache.get(key));
    if (missing.length === 0) return;
    for (const [key, text] of await this.shared.notes(missing, this.limits.sessionMinutes)) {
      const note = JSON.parse(text);
      const found = note.stepKeys ? await this.withSteps(note) : { ...note, characters: text.length };
      if (found) this.cache.set(key, found);
    }
  }

  /** `added` are the steps that this response has over the one before, which it shares the rest with. */
  async remember(
    caller: string,
    { id, items, added, ...response }: { id: unknown; items: Node[]; added: Step[] } & RelayedResponse,
  ): Promise<void> {
    const key = keyOf('response', caller, id);
    this.cache.set(key, { response, characters: JSON.stringify(added).length });
    const notes = new Map<string, string>();
    for (const item of items) {
      const [itemKey, text] = [keyOf('item', caller, item.id), JSON.stringify({ item })];
      this.cache.set(itemKey, { item, characters: text.length });
      notes.set(itemKey, text);
    }
    const stepKeys = await this.storeSteps(caller, response.steps);
    const stored: StoredResponse = { stepKeys, heldCalls: response.heldCalls };
    await this.shared.keepNotes(notes.set(key, JSON.stringify(stored)), this.limits.sessionMinutes);
  }

  private async storeSteps(caller: string, steps: Step[]): Promise<string[]> {
    const notes = new Map<string, string>();
    const keys = steps.map((step) => {
      const key = this.stepKeys.get(step) ?? keyOf('step', caller, JSON.stringify(step));
      this.stepKeys.set(step, key);
      if (!this.recentlyStored.has(key)) notes.set(key, JSON.stringify(step));
      return key;
    });
    await this.shared.keepNotes(notes, this.stepMinutes);
    for (const key of notes.keys()) this.recentlyStored.set(key, true);
    return keys;
  }

  /** A response that has lost any of its steps is unknown. */
  private async withSteps({ stepKeys, heldCalls }: StoredResponse): Promise<Remembered | undefined> {
    const notes = await this.shared.notes(stepKeys, this.stepMinutes);
    const texts = stepKeys.flatMap((key) => notes.get(key) ?? []);
    if (texts.length < stepKeys.length) return undefined;
    const steps = texts.map((text) => JSON.parse(text));
    return { response: { steps, heldCalls }, characters: sum(texts.map(({ length }) => length)) };
  }
}
