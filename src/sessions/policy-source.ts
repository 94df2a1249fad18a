import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIG_FILE, listConfigFiles, loadPolicy } from '../config/index.ts';
import type { Guard, Policy } from '../guard/index.ts';
import type { LogLevel } from '../monitoring/index.ts';
import { readText, SIZE_LIMITS } from '../util/files/index.ts';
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

/** A failed save can leave a file empty, or with only its first comments, which would drop every limit. */
async function refuseEmpty(file: string): Promise<void> {
  const lines = (await readText(file, SIZE_LIMITS.yaml)).split(/[\r\n]/);
  if (lines.every((line) => /^\s*(?:#|$|---\s*$)/.test(line)))
    throw new MantletError(`${file} has no settings.`, {
      hint: 'For the default policy, write "guard: {}".',
    });
}

/** A pipe gives its text once, and would then read as the default policy. */
function refusePipe(file: string): void {
  if (file === '-' || statSync(file, { throwIfNoEntry: false })?.isFIFO())
    throw new MantletError('The policy cannot come from a pipe, because it is read again while this runs.', {
      hint: 'Save it as a file, and give that with --config.',
    });
}

/** An error about a line may quote a secret on it, so the log gets only the line and the key. */
function withoutQuotes(error: string): string {
  const [place] = /^.*?:\d+(?=: )(?:: [\w.[\]]+(?=: ))?/.exec(error) ?? [];
  return place ? `The error is at ${place}. The console and \`mantlet doctor\` give it in full.` : error;
}

/** Follows a policy file. After a bad edit, the last good policy stays. */
export class PolicyFile implements PolicySource {
  error: string | undefined;
  readonly reloads = { applied: 0, rejected: 0 };
  private reloading: Promise<void> | undefined;
  /** The file to watch until there is a policy file. */
  private expected = CONFIG_FILE;

  private constructor(
    private readonly options: PolicyFileOptions,
    public guard: Guard,
    public file: string | undefined,
    private version: string,
  ) {}

  /** Rejects if the file is bad, since there is no earlier policy to keep. */
  static async open(options: PolicyFileOptions): Promise<PolicyFile> {
    const file = options.findFile();
    if (file !== undefined) refusePipe(file);
    const version = fileVersion(file ?? CONFIG_FILE);
    const guard = options.createGuard(file === undefined ? {} : await loadPolicy(file), file);
    const source = new PolicyFile(options, guard, file, version);
    setInterval(() => source.poll(), POLL_MS).unref();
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

  /** Each check looks for an edit too. This reports a bad one while the server is idle, and finds a new mantlet.yml. */
  private poll(): Promise<void> {
    if (this.file === undefined) this.expected = listConfigFiles()[0] ?? CONFIG_FILE;
    return this.refresh();
  }

  private currentVersion(): string {
    return fileVersion(this.file ?? this.expected);
  }

  private async read(): Promise<{ guard: Guard; file: string | undefined }> {
    const { findFile, createGuard } = this.options;
    const file = findFile() ?? this.file;
    const guard = createGuard(file === undefined ? {} : await loadPolicy(file), file);
    if (file !== undefined && guard.policyDigest !== this.guard.policyDigest) await refuseEmpty(file);
    return { guard, file };
  }

  private async applyEdit(): Promise<void> {
    for (let waits = 0; waits < MAX_WAITS; waits++) {
      this.version = this.currentVersion();
      await sleep(QUIET_MS);
      const outcome = await this.read().catch((error: unknown) => ({ error }));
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
      `The policy's edit was rejected, and the last good policy still applies (${this.guard.policyDigest}). ${withoutQuotes(this.error)}`,
      'error',
    );
  }
}
