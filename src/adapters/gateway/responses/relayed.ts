import { createSessionCache, type SessionLimits } from '../../live/session-cache.ts';
import type { Node } from '../../wire-node.ts';
import type { Step } from '../history.ts';

export interface RelayedResponse {
  /** Its whole conversation, as the provider now keeps it. */
  steps: Step[];
  /** The provider still has these calls, and will want their results. */
  heldCalls: Node[];
}

const ITEMS_FOR_EACH_SESSION = 100;

/** What the gateway has seen of the responses that a provider stores, so that a request may refer to them. */
export class Relayed {
  private readonly responses;
  private readonly items;

  constructor(limits: SessionLimits) {
    const wider = (factor: number): SessionLimits => ({
      ...limits,
      maxSessions: limits.maxSessions * factor,
    });
    this.responses = createSessionCache<RelayedResponse & { characters: number }>(wider(10));
    this.items = createSessionCache<{ item: Node; characters: number }>(wider(ITEMS_FOR_EACH_SESSION));
  }

  response(caller: string, id: unknown): RelayedResponse | undefined {
    return this.responses.get(`${caller} ${id}`);
  }

  item(caller: string, id: unknown): Node | undefined {
    return this.items.get(`${caller} ${id}`)?.item;
  }

  /** `added` are the steps that this response has over the one before, which it shares the rest with. */
  remember(caller: string, reply: { id: unknown; items: Node[]; added: Step[] } & RelayedResponse): void {
    const { id, items, added, steps, heldCalls } = reply;
    this.responses.set(`${caller} ${id}`, { steps, heldCalls, characters: JSON.stringify(added).length });
    for (const item of items)
      this.items.set(`${caller} ${item.id}`, { item, characters: JSON.stringify(item).length });
  }
}
