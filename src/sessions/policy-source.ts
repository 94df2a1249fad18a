import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIG_FILE, loadPolicy } from '../config/index.ts';
import type { Guard, Policy } from '../guard/index.ts';
import type { LogLevel } from '../monitoring/index.ts';
import { MantletError, oneLineMessage } from '../util/index.ts';

/** Gives the guard for the policy that applies now. */
export interface PolicySource {
  readonly guard: Guard;
  /** Undefined while there is no policy file. */
  readonly file?: string;
  /** Why the file's latest edit does not apply. It may quote the file. */
  readonly error?: string;
  /** How many edits have been applied and rejected. */
  readonly reloads: { applied: number; rejected: number };
  /** Applies an edit, if there is one. Never rejects. */
  refresh(): Promise<void>;
}

export function fixedPolicy(guard: Guard): PolicySource {
  return { guard, reloads: { applied: 0, rejected: 0 }, refresh: async () => {} };
}

export interface PolicyFileOptions {
  /** Undefined if there is none yet. */
  findFile(): string | undefined;
  createGuard(policy: Policy, file: string | undefined): Guard;
  log(message: string, level: LogLevel): void;
}

/** An editor may write a file in several steps, and the first half of a policy can be a valid, weaker one. */
const QUIET_MS = 100;
/** A file that never stops changing must not stop the checks. */
const MAX_WAITS = 5;
const POLL_MS = 1000;

/** Changes whenever the file does, also when a link to it is replaced. */
export function fileVersion(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? `${file} ${stats.ino} ${stats.size} ${stats.ctimeMs}` : file;
  } catch {
    return file;
  }
}

/** A failed save can leave a file empty, which would drop every limit. */
async function loadEditedPolicy(file: string): Promise<Policy> {
  if (statSync(file, { throwIfNoEntry: false })?.size === 0)
    throw new MantletError(`${file} is empty.`, { hint: 'For the default policy, write "guard: {}".' });
  return loadPolicy(file);
}

/** Follows a policy file. After a bad edit, the last good policy stays. */
export class PolicyFile implements PolicySource {
  error: string | undefined;
  readonly reloads = { applied: 0, rejected: 0 };
  private reloading: Promise<void> | undefined;

  private constructor(
    private readonly options: PolicyFileOptions,
    public guard: Guard,
    public file: string | undefined,
    private version: string,
  ) {}

  /** Rejects if the file is bad, since there is no earlier policy to keep. */
  static async open(options: PolicyFileOptions): Promise<PolicyFile> {
    const file = options.findFile();
    const version = fileVersion(file ?? CONFIG_FILE);
    const guard = options.createGuard(file === undefined ? {} : await loadPolicy(file), file);
    const source = new PolicyFile(options, guard, file, version);
    // Each check looks for an edit too. This reports a bad one while the server is idle.
    setInterval(() => source.refresh(), POLL_MS).unref();
    return source;
  }

  async refresh(): Promise<void> {
    if (this.reloading || this.currentVersion() !== this.version) await this.reload();
  }

  /** Reads the file even if it looks unchanged. Never rejects. */
  reload(): Promise<void> {
    this.reloading ??= this.applyEdit().finally(() => {
      this.reloading = undefined;
    });
    return this.reloading;
  }

  private currentVersion(): string {
    return fileVersion(this.file ?? CONFIG_FILE);
  }

  private async applyEdit(): Promise<void> {
    const { findFile, createGuard } = this.options;
    for (let waits = 0; waits < MAX_WAITS; waits++) {
      this.version = this.currentVersion();
      await sleep(QUIET_MS);
      const outcome = await (async () => {
        const file = findFile() ?? this.file;
        return { file, guard: createGuard(file === undefined ? {} : await loadEditedPolicy(file), file) };
      })().catch((error: unknown) => ({ error }));
      if (this.currentVersion() !== this.version) continue;
      return 'error' in outcome ? this.reject(outcome.error) : this.accept(outcome.guard, outcome.file);
    }
  }

  private accept(guard: Guard, file: string | undefined): void {
    const isChanged = guard.policyDigest !== this.guard.policyDigest || file !== this.file;
    if (!isChanged && this.error === undefined) return;
    // A new guard makes every open session read its events again.
    if (isChanged) this.guard = guard;
    this.file = file;
    this.error = undefined;
    this.reloads.applied++;
    this.options.log(
      `The policy in ${file} now applies, in ${guard.mode} mode (${guard.policyDigest}).`,
      'info',
    );
  }

  private reject(error: unknown): void {
    this.error = oneLineMessage(error);
    this.reloads.rejected++;
    this.options.log(
      `The policy's edit was rejected, and the last good policy still applies (${this.guard.policyDigest}). ${this.error}`,
      'error',
    );
  }
}
