import type { GuardedSessions } from './guarded-sessions.ts';

/** Finds the text with which each turn ends. OpenCode reports every text alike, and a summary too. */
export class Answers {
  private readonly latest = new Map<string, string>();
  private readonly compacting = new Set<string>();
  private sending: Promise<unknown> = Promise.resolve();

  constructor(private readonly sessions: GuardedSessions) {}

  noteText(id: string, text: string): void {
    if (!this.compacting.delete(id)) this.latest.set(id, text);
  }

  noteCall(id: string): void {
    this.latest.delete(id);
  }

  noteCompaction(id: string): void {
    this.latest.delete(id);
    this.compacting.add(id);
  }

  endTurn(id: string): void {
    const text = this.latest.get(id);
    this.latest.delete(id);
    if (!text) return;
    const send = async () =>
      (await this.sessions.isSubAgent(id)) || this.sessions.send(id, { event: 'answer', text });
    // A lost answer allows nothing, and nothing waits for this event's error.
    this.sending = this.sending.then(send).catch(() => {});
  }

  async flush(): Promise<void> {
    await this.sending;
  }
}
