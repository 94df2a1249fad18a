import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { createInOrder, isRecord, type Json, parseJson, withTimeout } from '../../util/index.ts';

const PATIENCE = 30_000;

interface Running {
  child: ChildProcess;
  replies: AsyncIterator<string>;
}

/**
 * A user's policy runs in a process of its own, so that it cannot hang, crash or print into a run. It reads a
 * JSON list of arguments from each line of its input, and writes `{result}` or `{error}` to descriptor 3, as it
 * also does once when it has loaded. A process that dies or is late is replaced.
 */
export class PolicyProcess {
  private running: Running | undefined;
  private readonly inOrder = createInOrder();

  constructor(
    private readonly program: string,
    private readonly args: string[],
    private readonly patience = PATIENCE,
  ) {}

  async start(): Promise<Running> {
    if (this.running) return this.running;
    const child = spawn(this.program, this.args, { stdio: ['pipe', 2, 2, 'pipe'] });
    await once(child, 'spawn');
    // A dead process shows as the end of its replies.
    child.stdin?.on('error', () => {});
    const replies = createInterface({ input: child.stdio[3] as Readable })[Symbol.asyncIterator]();
    const running = { child, replies };
    this.running = running;
    await this.reply(running).catch((error: unknown) => {
      this.stop();
      throw error;
    });
    return running;
  }

  /** `onStart` is called once the calls before this one have ended. */
  call(args: Json[], onStart?: () => void): Promise<Json> {
    return this.inOrder(async () => {
      const running = await this.start();
      onStart?.();
      running.child.stdin?.write(`${JSON.stringify(args)}\n`);
      return this.reply(running);
    });
  }

  stop(): void {
    this.running?.child.kill('SIGKILL');
    this.running = undefined;
  }

  private async reply({ replies }: Running): Promise<Json> {
    const line = await withTimeout(this.patience, () => replies.next()).catch(() => undefined);
    const parsed = line && !line.done ? parseJson(line.value) : undefined;
    if (!parsed?.ok || !isRecord(parsed.value)) {
      this.stop();
      throw new Error(line ? 'its process ended' : `no answer within ${this.patience / 1000} s`);
    }
    if ('error' in parsed.value) throw new Error(String(parsed.value.error));
    return parsed.value.result ?? null;
  }
}
