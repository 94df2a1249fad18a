import type { OpenCodeAnswer, OpenCodeStep } from '../clients/opencode.ts';
import { askHook } from './hook-command.ts';
import type { PluginInput } from './opencode-types.ts';

/** Sends each event to the guard's session. A sub-agent has a session of its own in OpenCode, and joins its parent's. */
export class GuardedSessions {
  private readonly roots = new Map<string, string>();
  private readonly started = new Set<string>();

  constructor(
    private readonly input: PluginInput,
    private readonly command: unknown,
  ) {}

  async send(id: string, step: OpenCodeStep): Promise<OpenCodeAnswer> {
    return askHook(this.command, { sessionId: await this.rootOf(id), cwd: this.input.directory, ...step });
  }

  async isSubAgent(id: string): Promise<boolean> {
    return (await this.rootOf(id)) !== id;
  }

  /** Call this before a prompt is saved. Earlier messages then show that the session was resumed or forked. */
  async start(id: string): Promise<void> {
    if (this.started.has(id) || (await this.isSubAgent(id))) return;
    const { session, tui } = this.input.client;
    const { data } = await session.messages({ path: { id }, throwOnError: true });
    // The messages of a `!` command are read with the next request.
    const hasPast = data.some(({ parts }) => parts.some((part) => part.type !== 'tool' && !part.synthetic));
    const { notice } = await this.send(id, { event: 'start', hasPast });
    this.started.add(id);
    // A headless run has nowhere to show it.
    if (notice) await tui.showToast({ body: { message: notice, variant: 'warning' } }).catch(() => {});
  }

  private async rootOf(id: string): Promise<string> {
    const known = this.roots.get(id);
    if (known) return known;
    const { data } = await this.input.client.session.get({ path: { id }, throwOnError: true });
    const root = data.parentID ? await this.rootOf(data.parentID) : id;
    this.roots.set(id, root);
    return root;
  }
}
