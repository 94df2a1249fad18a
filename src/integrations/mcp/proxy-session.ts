import { hash } from 'node:crypto';
import type { RegisteredTool, ToolDefinition } from '../../guard/index.ts';
import {
  LiveSession,
  newSessionHeader,
  OpenSessions,
  type SessionService,
  type StepRunner,
} from '../../sessions/index.ts';
import { oneLineMessage } from '../../util/index.ts';

const DEFAULT_IDLE_MINUTES = 30;
const MAX_IDLE_MINUTES = 43_200;

export interface ProxySessionOptions {
  /** The folder that the client started the proxy in. */
  folder: string;
  /** Differs among the proxies that are running in that folder, and stays the same across a restart. */
  instanceId: string;
  /** The folder that the agent works in. The default is the client's first root. */
  workspace?: string;
}

/**
 * What the model is assumed to have in its context. A proxy is not told when a conversation begins or ends, so the
 * proxies in one folder share a stored session. After a pause a new session begins, which is still tainted unless the
 * user has set `taintMinutes`.
 */
export class ProxySession {
  workspace: string | undefined;
  private readonly withStoredSession: StepRunner<LiveSession>;
  private readonly key: string;
  private readonly folderHash: string;
  private readonly idleMinutes: number;
  private readonly tools = new Map<
    string,
    { json: string; definition: ToolDefinition; shown: RegisteredTool }
  >();
  private readonly changedTools = new Map<string, ToolDefinition>();
  private sessionId: string | undefined;
  private expiryTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly service: SessionService,
    readonly serverNames: string[],
    private readonly options: ProxySessionOptions & { taintMinutes?: number },
  ) {
    const { folder, taintMinutes } = options;
    const name = serverNames.join(', ');
    // The digest is keyed, so a session that was encrypted under another secret is not found, and a new one begins.
    this.key = service.digest(`proxies in ${folder}`);
    this.folderHash = hash('sha256', `proxies in ${folder}`, 'base64');
    this.workspace = options.workspace;
    this.idleMinutes = taintMinutes === 0 ? MAX_IDLE_MINUTES : (taintMinutes ?? DEFAULT_IDLE_MINUTES);
    const sessions = new OpenSessions(
      service,
      { maxSessions: 1, sessionMinutes: this.idleMinutes },
      { channel: 'mcp', make: (header) => new LiveSession(service, header) },
    );
    this.withStoredSession = sessions.named({
      // A proxy whose taint expires gets a separate session, so that it cannot clear the taint of the others.
      key: taintMinutes ? `${this.key} for ${taintMinutes} minutes` : this.key,
      createHeader: () =>
        newSessionHeader({ channel: 'mcp', name, task: 'unseen', workspace: this.workspace }),
      taintMarker: taintMinutes ? undefined : this.folderHash,
    });
    // With `taintMinutes: 0` the expiry is pushed back again and again, since each proxy that exits brings it forward.
    if (taintMinutes === 0)
      this.expiryTimer = setInterval(
        () => this.expireIn(MAX_IDLE_MINUTES),
        (DEFAULT_IDLE_MINUTES * 60_000) / 4,
      ).unref();
  }

  /** Restores the default expiry. Otherwise the session would grow for months, and its call limits would never reset. */
  async close(): Promise<void> {
    clearInterval(this.expiryTimer);
    await this.service.journal.flush();
    if (this.expiryTimer) await this.expireIn(DEFAULT_IDLE_MINUTES);
  }

  readonly filterContext: LiveSession['filterContext'] = (input) =>
    this.run((session) => session.filterContext(input));

  /** An approval holds for this proxy, also after a restart. A refusal holds for all proxies in the folder. */
  checkAction(call: { id: string; tool: string; args: unknown }): ReturnType<LiveSession['checkAction']> {
    return this.run(async (session) => {
      await this.restoreTool(session, call.tool);
      return session.checkAction(call, {
        subjects: [`${this.folderHash} ${this.options.instanceId}`],
        refusalApplies: (subject) => subject.startsWith(this.folderHash),
      });
    });
  }

  /** Keeps the session from expiring while `work` runs, so that a server cannot clear the taint by stalling. */
  async keepAliveDuring<T>(work: () => Promise<T>): Promise<T> {
    const touch = (): Promise<void> =>
      this.run(() => {}).catch((error) =>
        this.service.log(`The session could not be kept open: ${oneLineMessage(error)}`),
      );
    const timer = setInterval(touch, (this.idleMinutes * 60_000) / 4).unref();
    return work().finally(() => clearInterval(timer));
  }

  /** Gives the guard a definition that the model will see, and returns the part that the model may see. */
  async registerTool(definition: ToolDefinition): Promise<RegisteredTool> {
    const { name } = definition;
    const json = JSON.stringify(definition);
    const known = this.tools.get(name);
    if (known?.json === json && !this.changedTools.has(name)) return known.shown;
    const registered = await this.run((session) => session.registerTools([definition], { accept: true }));
    const [shown] = registered as [RegisteredTool];
    this.tools.set(name, { json, definition, shown });
    this.changedTools.delete(name);
    if (shown.findings.some(({ severity }) => severity !== 'low'))
      this.service.log(`Found a suspected injection in the description of ${name}.`);
    return shown;
  }

  /** Tells the guard that a tool's definition has changed, so that its calls are denied. */
  async registerChange(changed: ToolDefinition): Promise<void> {
    this.changedTools.set(changed.name, changed);
    await this.run((session) => session.registerTools([changed]));
  }

  private expireIn(minutes: number): Promise<void> {
    const { state, log } = this.service;
    return state
      .setExpiry(this.key, minutes)
      .catch((error) => log(`The session's expiry could not be set: ${oneLineMessage(error)}`));
  }

  /** The stored session may be a new one, or may last have been used by a proxy with another workspace. */
  private run<Result>(step: (session: LiveSession) => Result | Promise<Result>): Promise<Result> {
    return this.withStoredSession(async (session) => {
      if (this.workspace !== undefined) session.setWorkspace(this.workspace);
      if (session.id !== this.sessionId)
        for (const name of this.tools.keys()) await this.restoreTool(session, name);
      this.sessionId = session.id;
      return step(session);
    });
  }

  /** Another proxy may have registered a tool of the same name, or an older form of this one. */
  private async restoreTool(session: LiveSession, name: string): Promise<void> {
    const definition = this.tools.get(name)?.definition;
    const changed = this.changedTools.get(name);
    if (!definition || session.hasTool(definition, { isChanged: changed !== undefined })) return;
    await session.registerTools([definition], { accept: true });
    if (changed) await session.registerTools([changed]);
  }
}
