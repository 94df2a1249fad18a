import { probeFor, type Redactor, SecretFilter } from '../../util/secrets/index.ts';
import type { Entry, JournalStore } from '../records.ts';
import { redactEntry, redactForReview } from './redact-event.ts';

const BLOCK_CHARACTERS = 32_768;
const ENTRIES_AT_ONCE = 200;

/** The session's entries between two positions. */
interface Block {
  after: number;
  before: number;
  filter: SecretFilter;
  /** How many more characters fit. */
  room: number;
  /** Those that were opened for its calls. */
  approvalIds: string[];
}

const approvalIdsOf = (entry: Entry): string[] =>
  entry.type === 'call' && entry.approvalId ? [entry.approvalId] : [];

/**
 * Hides each new secret in the entries and approvals that a session stored before it was known: a password in the
 * user's message looks like any word until a call gives it as one. Each entry is read once, into a filter, and again
 * only if it may hold a new secret. It keeps nothing that the store and the redactor cannot give it after a restart.
 */
export class StoredSecrets {
  private readonly blocks: Block[] = [];
  /** How many of the redactor's secrets are hidden in all stored entries. */
  private hidden = 0;

  constructor(
    private readonly store: JournalStore,
    private readonly sessionId: string,
    private readonly redactor: Redactor,
  ) {}

  /** A call in `unwritten` has its approval stored already. */
  async hideNew(unwritten: Entry[]): Promise<void> {
    const { store, sessionId, redactor } = this;
    const probes = redactor.secrets.slice(this.hidden).map(probeFor);
    if (probes.length === 0) return;
    await this.readNewEntries();
    const blocks = this.blocks.filter(({ filter }) => probes.some((probe) => filter.mayHold(probe)));
    const ids = blocks.flatMap(({ approvalIds }) => approvalIds).concat(unwritten.flatMap(approvalIdsOf));
    // These go first: once an entry is clean, nothing would lead to its approval after a restart.
    await store.rewriteApprovals([...new Set(ids)], (call) => redactForReview(redactor, call));
    if (blocks.length > 0) await store.rewrite(sessionId, (entry) => redactEntry(redactor, entry), blocks);
    this.hidden += probes.length;
  }

  /** From the store, since other processes may add to the session too. */
  private async readNewEntries(): Promise<void> {
    const { store, sessionId, blocks } = this;
    for (let count = ENTRIES_AT_ONCE; count === ENTRIES_AT_ONCE; ) {
      const after = (blocks.at(-1)?.before ?? 1) - 1;
      const entries = await store.entries({ sessionId, after, limit: ENTRIES_AT_ONCE });
      for (const { position, entry } of entries) this.add(position, entry);
      count = entries.length;
    }
  }

  private add(position: number, entry: Entry): void {
    const json = JSON.stringify(entry);
    let block = this.blocks.at(-1);
    if (!block || block.room < json.length) {
      const room = Math.max(BLOCK_CHARACTERS, json.length);
      block = {
        after: position - 1,
        before: position,
        filter: new SecretFilter(room),
        room,
        approvalIds: [],
      };
      this.blocks.push(block);
    }
    block.filter.add(json);
    block.approvalIds.push(...approvalIdsOf(entry));
    block.room -= json.length;
    block.before = position + 1;
  }
}
