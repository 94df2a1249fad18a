import { exceededLimit } from '../../core/json.ts';
import { ARGUMENT_LIMITS } from '../../guard/limits.ts';
import type { RegisteredTool } from '../../guard/session/register-tools.ts';
import type { ToolDefinition } from '../../guard/types.ts';
import type { Desk } from '../live/desk.ts';
import { LiveSession } from '../live/live-session.ts';
import { newHeading } from '../live/open-sessions.ts';

const MOST_DESCRIBED = { ...ARGUMENT_LIMITS, characters: 900_000, depth: 56 };

/**
 * What the model is taken to have in its context. A proxy is not told when a conversation ends, so a pause of
 * `taintMinutes` stands for that: the session starts afresh, with only what the servers say of themselves.
 */
export class Recall {
  /** Approvals are bound to the process, so that one outlasts the pause in which it is given. */
  readonly subjects = [crypto.randomUUID()];
  private current: LiveSession;
  private readonly definitions = new Map<
    string,
    { key: string; given: ToolDefinition; shown: RegisteredTool }
  >();
  private readonly changes = new Map<string, ToolDefinition>();
  private activeAt = Date.now();
  private underWay = 0;

  constructor(
    private readonly desk: Desk,
    private readonly options: { name: string; taintMinutes: number; workspace?: string },
  ) {
    this.current = this.open();
  }

  get session(): LiveSession {
    return this.current;
  }

  /** For this session and those after it. */
  setWorkspace(folder: string): void {
    this.options.workspace = folder;
    this.current.setWorkspace(folder);
  }

  /** Runs what reads or acts. The pause is counted from its end, so a server cannot wait the taint out. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const { taintMinutes } = this.options;
    const isOver =
      taintMinutes > 0 && this.underWay === 0 && Date.now() - this.activeAt > taintMinutes * 60_000;
    this.underWay++;
    try {
      if (isOver) await this.startAfresh();
      return await work();
    } finally {
      this.underWay--;
      this.activeAt = Date.now();
    }
  }

  /** Gives the guard a definition that the model will see, and returns what it may see of it. */
  async define(given: ToolDefinition): Promise<RegisteredTool> {
    const key = JSON.stringify(given);
    const known = this.definitions.get(given.name);
    if (known?.key === key && !this.changes.has(given.name)) return known.shown;
    const [shown] = (await this.current.registerTools([given], { accept: true })) as [RegisteredTool];
    this.definitions.set(given.name, { key, given, shown });
    this.changes.delete(given.name);
    if (shown.findings.some(({ severity }) => severity !== 'low'))
      this.desk.log(`Found a suspected injection in the description of ${given.name}.`);
    return shown;
  }

  /** Tells the guard that a tool is no longer as it was defined, so that its calls are denied. */
  async noteChange(changed: ToolDefinition): Promise<void> {
    this.changes.set(changed.name, changed);
    await this.current.registerTools([changed]);
  }

  /** For what a server says of itself. Calls are traced to it, but it taints the session only if it is flagged. */
  async describe<Content>(name: string, content: Content): Promise<Content> {
    if (exceededLimit(content, MOST_DESCRIBED))
      return (await this.current.filterContext({ source: 'retrieved', content })).content;
    const { inputSchema, description } = await this.define({ name, inputSchema: content });
    // With none of its own, a description is the guard's notice that it withheld the whole.
    if (description !== undefined) throw new Error(description);
    return inputSchema as Content;
  }

  /** For what is meant for a person, such as a log line. The session hears of it only if it is flagged. */
  async glance<Content>(content: Content): Promise<Content> {
    const input = { source: 'retrieved', content } as const;
    const seen = await this.desk.guard.session().filterContext(input);
    if (seen.flagged) await this.current.filterContext(input);
    return seen.content;
  }

  private open(): LiveSession {
    const { name, workspace } = this.options;
    return new LiveSession(this.desk, newHeading({ channel: 'mcp', name, task: 'unseen', workspace }));
  }

  /** Both steps are queued before anything else can reach the new session. */
  private async startAfresh(): Promise<void> {
    this.current = this.open();
    const defined = [...this.definitions.values()].map(({ given }) => given);
    await Promise.all([
      this.current.registerTools(defined),
      this.current.registerTools([...this.changes.values()]),
    ]);
  }
}
