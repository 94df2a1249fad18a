import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { createSerialQueue, isRecord, type Json, parseJson, withTimeout } from '../../util/index.ts';

const REPLY_TIMEOUT_MS = 30_000;

/**
 * Runs a user's policy in a child process, so that it cannot hang, crash or print into a run. The child reads a JSON
 * list of arguments from each line of its input, and writes `{result}` or `{error}` to descriptor 3, as it also does
 * once when it has loaded. A child that dies or answers too late is replaced.
 */
export class PolicyProcess {
  private child: ChildProcess | undefined;
  private replies: AsyncIterator<string> | undefined;
  private readonly inOrder = createSerialQueue();

  constructor(
    private readonly program: string,
    private readonly args: string[],
    private readonly timeoutMs = REPLY_TIMEOUT_MS,
  ) {}

  async start(): Promise<void> {
    const child = spawn(this.program, this.args, { stdio: ['pipe', 2, 2, 'pipe'] });
    await once(child, 'spawn');
    // A dead child is noticed when its replies end.
    child.stdin?.on('error', () => {});
    this.child = child;
    this.replies = createInterface({ input: child.stdio[3] as Readable })[Symbol.asyncIterator]();
    await this.nextReply().catch((error: unknown) => {
      this.stop();
      throw error;
    });
  }

  /** `onStart` is called once the earlier calls have ended. */
  call(args: Json[], onStart?: () => void): Promise<Json> {
    return this.inOrder(async () => {
      if (!this.child) await this.start();
      onStart?.();
      this.child?.stdin?.write(`${JSON.stringify(args)}\n`);
      return this.nextReply();
    });
  }

  stop(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }

  private async nextReply(): Promise<Json> {
    const line = await withTimeout(this.timeoutMs, () => this.replies?.next()).catch(() => undefined);
    const parsed = line && !line.done ? parseJson(line.value) : undefined;
    if (!parsed?.ok || !isRecord(parsed.value)) {
      this.stop();
      throw new Error(line ? 'its process ended' : `no answer within ${this.timeoutMs / 1000} s`);
    }
    if ('error' in parsed.value) throw new Error(String(parsed.value.error));
    return parsed.value.result ?? null;
  }
}
