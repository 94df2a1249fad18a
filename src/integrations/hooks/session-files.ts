import { existsSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { listFolder } from '../../util/files/index.ts';
import { sha256 } from '../../util/index.ts';

/** How long a session may be idle. People resume one weeks later. */
export const SESSION_DAYS = 30;
const DAY_MS = 86_400_000;

/**
 * One small fact about each session, kept outside the store since the store may be what failed. Even a full disk takes
 * an empty file. If no file can be written, this process still remembers.
 */
export class SessionFiles {
  private readonly inMemory = new LRUCache<string, string>({ max: 10_000 });
  private readonly renewed = new LRUCache<string, true>({ max: 1000, ttl: DAY_MS });
  private cleanedAt = 0;

  constructor(
    private readonly folder: string,
    private readonly prefix: string,
  ) {}

  /** Returns whether the file was written. */
  write(key: string, text = ''): boolean {
    this.inMemory.set(key, text);
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.fileOf(key), text, { mode: 0o600 });
      return true;
    } catch {
      return false;
    }
  }

  /** The file comes first, since another process may have written it. Reading it keeps it from expiring. */
  read(key: string): string | undefined {
    const file = this.fileOf(key);
    try {
      const text = readFileSync(file, 'utf8');
      if (!this.renewed.has(key)) utimesSync(file, new Date(), new Date());
      this.renewed.set(key, true);
      return text || this.inMemory.get(key);
    } catch {
      return this.inMemory.get(key);
    }
  }

  has(key: string): boolean {
    return this.inMemory.has(key) || existsSync(this.fileOf(key));
  }

  delete(key: string): void {
    this.inMemory.delete(key);
    rmSync(this.fileOf(key), { force: true });
  }

  /** Looks at most once a day. A file outlasts its session by a day, as it is renewed only daily. */
  deleteExpired(): void {
    const now = Date.now();
    if (now - this.cleanedAt < DAY_MS) return;
    this.cleanedAt = now;
    for (const name of listFolder(this.folder).filter((name) => name.startsWith(`${this.prefix}-`))) {
      const file = join(this.folder, name);
      try {
        if (now - statSync(file).mtimeMs > (SESSION_DAYS + 1) * DAY_MS) rmSync(file);
      } catch {
        // Another process may have deleted it, and no event should fail over an old file.
      }
    }
  }

  private fileOf(key: string): string {
    return join(this.folder, `${this.prefix}-${sha256(key).slice(0, 32)}`);
  }
}
