import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../../config/index.ts';
import type { ResolvedPolicy } from '../../../guard/index.ts';
import { replaceFile } from '../../../util/files/index.ts';
import { sha256, stringifyExactJson } from '../../../util/index.ts';

/** The user's latest policy that could be read, whose lists still apply after a bad edit and a restart. */
export class LastGoodPolicy {
  private readonly file: string;
  private inMemory: ResolvedPolicy | undefined;

  /** Hooks that share a state folder may each have their own `config`. */
  constructor(home: string, config: string | undefined) {
    this.file = join(home, `last-good-policy${config ? `-${sha256(config).slice(0, 12)}` : ''}.json`);
  }

  async get(): Promise<ResolvedPolicy | undefined> {
    return this.inMemory ?? (await loadConfig(this.file).catch(() => undefined))?.guard;
  }

  /** `policy` is undefined if the user has none. */
  async set(policy: ResolvedPolicy | undefined): Promise<void> {
    this.inMemory = policy;
    try {
      if (!policy) return rmSync(this.file, { force: true });
      const text = `${stringifyExactJson({ guard: policy })}\n`;
      if (!existsSync(this.file) || readFileSync(this.file, 'utf8') !== text)
        await replaceFile(this.file, [text], { mode: 0o600 });
    } catch {
      // A full disk must not make a good policy unusable.
    }
  }
}
