import { type ChildProcess, fork } from 'node:child_process';
import { resolve } from 'node:path';
import { z } from 'zod';
import { type Environment, packageFile } from '../../../util/files/index.ts';
import { MantletError, withTimeout } from '../../../util/index.ts';

const conversation = z.int();
const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('broken'), problem: z.string() }),
  z.object({ type: z.literal('ended'), conversation }),
  z.object({
    type: z.literal('call'),
    conversation,
    call: z.int(),
    name: z.string(),
    args: z.unknown().optional(),
  }),
  z.object({ type: z.literal('reply'), conversation, reply: z.unknown().optional() }),
  z.object({ type: z.literal('failed'), conversation, kind: z.string() }),
]);

/** What a conversation hears from its agent. `gone` means that the process has ended. */
export type AgentMessage =
  Extract<z.output<typeof messageSchema>, { type: 'call' | 'reply' | 'failed' }> | { type: 'gone' };

const LOADING = 120_000;
/** A process that takes longer to note the end of a conversation that was cut off is stuck in a loop. */
const PATIENCE = 1000;

/** A user's agent in a process of its own, so that its output, its crashes and its endless loops stay there. */
export class AgentProcess {
  isGone = false;
  readonly ready: Promise<void>;
  private readonly child: ChildProcess;
  private readonly listeners = new Map<number, (message: AgentMessage) => void>();
  private readonly endings = new Map<number, () => void>();
  private count = 0;
  private grace: NodeJS.Timeout | undefined;

  constructor(file: string, environment: Environment) {
    this.child = fork(packageFile('hosts', 'agent.mjs'), [resolve(file)], {
      env: environment,
      execArgv: [],
      // In a group of its own, so that what it starts ends with it.
      detached: process.platform !== 'win32',
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    process.on('exit', this.kill);
    const loaded = new Promise<void>((isReady, reject) => {
      const leave = (): void => {
        this.stop();
        this.kill();
        clearTimeout(this.grace);
        process.off('exit', this.kill);
        reject(new Error('its process ended'));
      };
      this.child.on('error', leave).on('exit', leave);
      this.child.on('message', (given) => {
        const message = messageSchema.safeParse(given).data;
        if (message?.type === 'ready') isReady();
        else if (message?.type === 'broken') reject(new Error(message.problem));
        else if (message?.type === 'ended') this.endings.get(message.conversation)?.();
        else if (message) this.listeners.get(message.conversation)?.(message);
      });
    });
    this.ready = withTimeout(LOADING, () => loaded).catch((cause: Error) => {
      this.stop();
      throw new MantletError(`${file}: could not load the agent: ${cause.message}`, {
        hint: 'Its default export must be a function that takes a turn, and returns the reply.',
        cause,
      });
    });
  }

  /** Returns the number of the new conversation. */
  open(listener: (message: AgentMessage) => void): number {
    this.listeners.set(this.count, listener);
    return this.count++;
  }

  send(message: object): void {
    if (!this.isGone) this.child.send(message, () => undefined);
  }

  /** With `isCutOff`, the agent was still at work. */
  async end(number: number, { isCutOff }: { isCutOff: boolean }): Promise<void> {
    this.listeners.delete(number);
    this.send({ type: 'end', conversation: number });
    if (!isCutOff || this.isGone) return;
    await withTimeout(PATIENCE, () => new Promise<void>((ended) => this.endings.set(number, ended))).catch(
      () => this.stop(),
    );
    this.endings.delete(number);
  }

  /** It gets a moment for its own exit handlers. */
  stop(): void {
    if (this.isGone) return;
    this.isGone = true;
    if (this.child.connected) this.child.disconnect();
    this.grace = setTimeout(this.kill, PATIENCE);
    for (const listener of this.listeners.values()) listener({ type: 'gone' });
    this.listeners.clear();
  }

  private readonly kill = (): void => {
    try {
      if (process.platform === 'win32') this.child.kill();
      else if (this.child.pid !== undefined) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // It has already gone.
    }
  };
}
