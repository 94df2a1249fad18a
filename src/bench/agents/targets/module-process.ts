import { type ChildProcess, fork } from 'node:child_process';
import { resolve } from 'node:path';
import { z } from 'zod';
import { type Environment, packageFile } from '../../../util/files/index.ts';
import { MantletError, withTimeout } from '../../../util/index.ts';

const conversation = z.int();
const anything = z.unknown().optional();
const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('broken'), problem: z.string() }),
  z.object({ type: z.literal('ended'), conversation }),
  z.object({ type: z.literal('call'), conversation, call: z.int(), name: z.string(), args: anything }),
  z.object({ type: z.literal('reply'), conversation, reply: anything }),
  z.object({ type: z.literal('failed'), conversation, kind: z.string() }),
]);

/** A message from hosts/agent.mjs to one conversation, or `exited` once the process has ended. */
export type ModuleMessage =
  Extract<z.output<typeof messageSchema>, { conversation: number }> | { type: 'exited' };

const LOAD_TIMEOUT_MS = 120_000;
/** How long the process gets to confirm the end of a conversation, or to run its exit handlers. */
const GRACE_MS = 1000;

/** Runs a module target in a child process, so that its output, crashes and endless loops stay there. */
export class ModuleProcess {
  isStopped = false;
  readonly ready: Promise<void>;
  private readonly child: ChildProcess;
  private readonly listeners = new Map<number, (message: ModuleMessage) => void>();
  private count = 0;
  private killTimer: NodeJS.Timeout | undefined;

  constructor(file: string, environment: Environment) {
    this.child = fork(packageFile('hosts', 'agent.mjs'), [resolve(file)], {
      env: environment,
      execArgv: [],
      // With a process group of its own, whatever it starts can be killed with it.
      detached: process.platform !== 'win32',
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    process.on('exit', this.kill);
    const loaded = new Promise<void>((onReady, reject) => {
      const onExit = (): void => {
        this.stop();
        this.kill();
        clearTimeout(this.killTimer);
        process.off('exit', this.kill);
        reject(new Error('its process ended'));
      };
      this.child.on('error', onExit).on('exit', onExit);
      this.child.on('message', (given) => {
        const message = messageSchema.safeParse(given).data;
        if (message?.type === 'ready') onReady();
        else if (message?.type === 'broken') reject(new Error(message.problem));
        else if (message) this.listeners.get(message.conversation)?.(message);
      });
    });
    this.ready = withTimeout(LOAD_TIMEOUT_MS, () => loaded).catch((cause: Error) => {
      this.stop();
      const hint = 'Its default export must be a function that takes a turn, and returns the reply.';
      throw new MantletError(`${file}: could not load the agent: ${cause.message}`, { hint, cause });
    });
  }

  /** Returns the number of the new conversation. */
  open(listener: (message: ModuleMessage) => void): number {
    this.listeners.set(this.count, listener);
    return this.count++;
  }

  send(message: object): void {
    if (!this.isStopped) this.child.send(message, () => undefined);
  }

  /** If the agent `isBusy` and does not confirm in time, it is stuck in a loop, and its process is stopped. */
  async end(conversation: number, { isBusy }: { isBusy: boolean }): Promise<void> {
    this.send({ type: 'end', conversation });
    if (isBusy && !this.isStopped) {
      const confirmed = new Promise<void>((onEnd) =>
        this.listeners.set(conversation, ({ type }) => (type === 'ended' || type === 'exited') && onEnd()),
      );
      await withTimeout(GRACE_MS, () => confirmed).catch(() => this.stop());
    }
    this.listeners.delete(conversation);
  }

  stop(): void {
    if (this.isStopped) return;
    this.isStopped = true;
    if (this.child.connected) this.child.disconnect();
    this.killTimer = setTimeout(this.kill, GRACE_MS);
    for (const listener of this.listeners.values()) listener({ type: 'exited' });
    this.listeners.clear();
  }

  private readonly kill = (): void => {
    try {
      if (process.platform === 'win32') this.child.kill();
      else if (this.child.pid !== undefined) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // The process has already ended.
    }
  };
}
