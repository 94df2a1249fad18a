import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type JsonNode, nodesAt } from '../message-formats/index.ts';

/** How long a call waits for the client's roots. A later answer still applies to the calls after it. */
const ROOTS_TIMEOUT_MS = 5000;

/** Keeps a session's workspace at the first folder among the client's roots. */
export class WorkspaceRoot {
  private reading: Promise<void> | undefined;
  private readAt = 0;

  constructor(private readonly session: { workspace?: string }) {}

  markStale(): void {
    this.reading = undefined;
  }

  /** `maxAgeMs` is for a client that cannot report changes to its roots. */
  refresh(listRoots: () => Promise<JsonNode>, maxAgeMs = Number.POSITIVE_INFINITY): Promise<void> {
    if (this.reading && Date.now() - this.readAt < maxAgeMs) return this.reading;
    const read = listRoots()
      .then((answer) => {
        const root = nodesAt(answer, 'roots').find(({ uri }) => /^file:/i.test(String(uri)));
        // With no folder among the roots the last one stays, since without a workspace every path counts as inside it.
        if (root && this.reading === reading) this.session.workspace = fileURLToPath(String(root.uri));
      })
      .catch(() => this.markStale());
    const reading: Promise<void> = Promise.race([
      read,
      setTimeout(ROOTS_TIMEOUT_MS, undefined, { ref: false }),
    ]);
    this.readAt = Date.now();
    this.reading = reading;
    return reading;
  }
}
