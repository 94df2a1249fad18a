import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../util/index.ts';

/**
 * The sessions that missed an event, and so lack something that the model has. The store may be what failed, so each
 * is marked by an empty file, which even a full disk takes.
 */
export class LostEvents {
  private readonly inMemory = new Set<string>();

  constructor(private readonly home: string) {}

  add(sessionKey: string): void {
    this.inMemory.add(sessionKey);
    try {
      writeFileSync(this.fileOf(sessionKey), '');
    } catch {
      // No session can be stored in this folder either, so every crossing call is held.
    }
  }

  has(sessionKey: string): boolean {
    return this.inMemory.has(sessionKey) || existsSync(this.fileOf(sessionKey));
  }

  delete(sessionKey: string): void {
    this.inMemory.delete(sessionKey);
    rmSync(this.fileOf(sessionKey), { force: true });
  }

  private fileOf(sessionKey: string): string {
    return join(this.home, `lost-event-${sha256(sessionKey).slice(0, 32)}`);
  }
}
