import { distinct } from '../../util/index.ts';
import { probeFor, SecretFilter } from '../../util/secrets/index.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import { eventToJson } from './event-json.ts';
import type { JournalBuffer, JournalStore } from './journal-store.ts';
import { redactEvent, redactForReview } from './redact-event.ts';

const BLOCK_CHARACTERS = 32_768;
const EVENTS_PER_READ = 200;

/** The session's events between two positions. */
interface Block {
  after: number;
  before: number;
  filter: SecretFilter;
  freeCharacters: number;
  /** The approvals that were requested for its calls. */
  approvalIds: string[];
}

const approvalIdsOf = (event: RecordedEvent): string[] =>
  event.event === 'tool_call' && event.approval_id ? [event.approval_id] : [];

/**
 * Hides each new secret in the events and approvals that a session stored before the secret was known. For example, a
 * password in the user's message looks like any word until a call passes it as one. Each event is read once, into a
 * filter, and again only if it may contain a new secret. After a restart, all of this is rebuilt from the store.
 */
export class LateSecrets {
  private readonly blocks: Block[] = [];
  /** How many of the redactor's secrets are hidden in every stored event. */
  private hiddenCount = 0;

  constructor(
    private readonly store: JournalStore,
    private readonly buffer: JournalBuffer,
  ) {}

  async hide(): Promise<void> {
    const { session, redactor, pending } = this.buffer;
    const probes = redactor.secrets.slice(this.hiddenCount).map(probeFor);
    if (probes.length === 0) return;
    await this.readNewEvents();
    const blocks = this.blocks.filter(({ filter }) => probes.some((probe) => filter.mayHold(probe)));
    // A call that is still pending already has its approval in the store.
    const ids = [
      ...blocks.flatMap(({ approvalIds }) => approvalIds),
      ...pending.flatMap(({ event }) => approvalIdsOf(event)),
    ];
    // Approvals go first: once an event is clean, nothing would lead to its approval after a restart.
    await this.store.rewriteApprovals(distinct(ids), (call) => redactForReview(redactor, call));
    await this.store.rewriteEvents(session.id, blocks, (event) => redactEvent(redactor, event));
    this.hiddenCount += probes.length;
  }

  /** Reads from the store, because other processes may add to the session too. */
  private async readNewEvents(): Promise<void> {
    for (let count = EVENTS_PER_READ; count === EVENTS_PER_READ; ) {
      const after = (this.blocks.at(-1)?.before ?? 1) - 1;
      const events = await this.store.events({
        sessionId: this.buffer.session.id,
        after,
        limit: EVENTS_PER_READ,
      });
      for (const { position, event } of events) this.add(position, event);
      count = events.length;
    }
  }

  private add(position: number, event: RecordedEvent): void {
    const json = JSON.stringify(eventToJson(event));
    let block = this.blocks.at(-1);
    if (!block || block.freeCharacters < json.length) {
      const freeCharacters = Math.max(BLOCK_CHARACTERS, json.length);
      const filter = new SecretFilter(freeCharacters);
      block = { after: position - 1, before: position, filter, freeCharacters, approvalIds: [] };
      this.blocks.push(block);
    }
    block.filter.add(json);
    block.approvalIds.push(...approvalIdsOf(event));
    block.freeCharacters -= json.length;
    block.before = position + 1;
  }
}
