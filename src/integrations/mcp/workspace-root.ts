import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type Node, nodesAt } from '../message-formats/index.ts';

/** How long a call waits for the client's answer. One that comes later still counts, for the calls after it. */
const PATIENCE = 5000;

/** Keeps the guard's workspace at the first folder among the client's roots. */
export class WorkspaceRoot {
  private reading: Promise<void> | undefined;
  private readAt = 0;
  private folder: string | undefined;

  constructor(private readonly onChange: (folder: string) => void) {}

  /** The next call asks again. */
  markStale(): void {
    this.reading = undefined;
  }

  /** `lifetime`, in milliseconds, is for a client that cannot say when its roots change. */
  refresh(ask: () => Promise<Node>, lifetime = Number.POSITIVE_INFINITY): Promise<void> {
    if (this.reading && Date.now() - this.readAt < lifetime) return this.reading;
    const read = ask()
      .then((answer) => {
        if (this.reading === reading) this.take(answer);
      })
      .catch(() => this.markStale());
    const reading: Promise<void> = Promise.race([read, setTimeout(PATIENCE, undefined, { ref: false })]);
    this.readAt = Date.now();
    this.reading = reading;
    return reading;
  }

  /** With no folder among the roots the last one stays, since having none would make every path the workspace. */
  private take(answer: Node): void {
    const root = nodesAt(answer, 'roots').find(({ uri }) => /^file:/i.test(String(uri)));
    const folder = root && fileURLToPath(String(root.uri));
    if (folder === undefined || folder === this.folder) return;
    this.folder = folder;
    this.onChange(folder);
  }
}
