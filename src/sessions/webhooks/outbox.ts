import { randomUUID } from 'node:crypto';
import type { WebhookEventType } from '../../config/index.ts';
import type { Store } from '../../store/index.ts';
import type { SessionService } from '../session-service.ts';

/** What a webhook is about. A row holds no content, so it has none that a deleted session would leave behind. */
export interface WebhookEvent {
  type: WebhookEventType;
  /** The call's position in the journal. */
  position?: number;
  approvalId?: string;
}

export interface Delivery {
  key: string;
  /** The `webhook-id` of every attempt. */
  id: string;
  createdAt: number;
  /** With this one. */
  attempts: number;
  event: WebhookEvent;
}

/** How long an event is tried, and how long a repeat of it is recognised. */
export const WEBHOOK_LIFETIME_MS = 86_400_000;
const POSITIONS_PER_READ = 500;

/**
 * The webhooks to send, shared by all servers on a store. They are found by following the journal, so a check does no
 * work for them, and the calls that hooks and proxies hold are found too.
 */
export class WebhookOutbox {
  private readonly database: Store['database'];
  private readonly knownChanges = new Set<string>();

  constructor(
    store: Store,
    private readonly service: Pick<SessionService, 'journal' | 'approvals'>,
    private readonly types: readonly WebhookEventType[],
  ) {
    this.database = store.database;
  }

  /** The first server to send webhooks starts at the end of the journal. */
  async open(): Promise<void> {
    if ((await this.cursor()) !== undefined) return;
    const insert = this.database
      .insertInto('webhook_cursor')
      .values({ id: 1, position: await this.journalEnd() });
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
  }

  /** Adds the events that are new. Returns whether the journal has more. */
  async collect(): Promise<boolean> {
    const since = Date.now() - WEBHOOK_LIFETIME_MS;
    await this.collectToolChanges(since);
    const [after = 0, end] = [await this.cursor(), await this.journalEnd()];
    if (after >= end) return false;
    const last = Math.min(end, after + POSITIONS_PER_READ);
    const filter = { callsOnly: true, held: true, live: true, after, before: last + 1 };
    for (const { position, event } of await this.service.journal.store.events(filter)) {
      if (event.event !== 'tool_call' || (event.t ?? 0) * 1000 < since) continue;
      const { approval_id: approvalId, ruling } = event;
      const type = ruling.shadowVerdict ? 'call.would_hold' : 'call.held';
      if (!this.types.includes(type)) continue;
      await this.add(approvalId ?? `${type} ${await this.digestAt(position)}`, {
        type,
        position,
        approvalId,
      });
    }
    await this.database
      .updateTable('webhook_cursor')
      .set({ position: last })
      .where('position', '<', last)
      .execute();
    return last < end;
  }

  /** Takes deliveries that are due. No other server takes them for `leaseMs`, after which this one counts as killed. */
  async claim(limit: number, leaseMs: number): Promise<Delivery[]> {
    const due = this.database.selectFrom('webhooks').selectAll().where('due_at', '<=', Date.now());
    const claimed: Delivery[] = [];
    for (const row of await due.orderBy('due_at').limit(limit).execute()) {
      const { key, id, created_at: createdAt, body } = row;
      const attempts = row.attempts + 1;
      const update = this.database.updateTable('webhooks').set({ attempts, due_at: Date.now() + leaseMs });
      const result = await update
        .where('key', '=', key)
        .where('attempts', '=', row.attempts)
        .where('due_at', '=', row.due_at)
        .executeTakeFirst();
      if (result.numUpdatedRows > 0n) claimed.push({ key, id, createdAt, attempts, event: JSON.parse(body) });
    }
    return claimed;
  }

  /** Sets the time of the next attempt, or with null says that there is none. */
  async reschedule({ key }: Delivery, dueAt: number | null): Promise<void> {
    const update = this.database.updateTable('webhooks').set({ due_at: dueAt });
    await update.where('key', '=', key).where('due_at', 'is not', null).execute();
  }

  async deleteOld(): Promise<void> {
    const query = this.database.deleteFrom('webhooks').where('due_at', 'is', null);
    await query.where('created_at', '<', Date.now() - WEBHOOK_LIFETIME_MS).execute();
    this.knownChanges.clear();
  }

  private async collectToolChanges(since: number): Promise<void> {
    if (!this.types.includes('tool.changed')) return;
    for (const { id } of await this.service.approvals.toolChangesSince(since)) {
      if (!this.knownChanges.has(id)) await this.add(id, { type: 'tool.changed', approvalId: id });
      this.knownChanges.add(id);
    }
  }

  /** A repeat of an event has the same `key`, and adds nothing. */
  private async add(key: string, event: WebhookEvent): Promise<void> {
    const now = Date.now();
    const id = `msg_${randomUUID().replaceAll('-', '')}`;
    await this.database
      .insertInto('webhooks')
      .values({ key, id, created_at: now, attempts: 0, due_at: now, body: JSON.stringify(event) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  private async digestAt(position: number): Promise<string> {
    const query = this.database.selectFrom('entries').select('digest').where('id', '=', position);
    return (await query.executeTakeFirst())?.digest ?? String(position);
  }

  private async cursor(): Promise<number | undefined> {
    return (await this.database.selectFrom('webhook_cursor').select('position').executeTakeFirst())?.position;
  }

  private async journalEnd(): Promise<number> {
    const query = this.database.selectFrom('entries').select('id').orderBy('id', 'desc').limit(1);
    return (await query.executeTakeFirst())?.id ?? 0;
  }
}
