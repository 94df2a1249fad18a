import { hash } from 'node:crypto';
import { ARGUMENT_LIMITS, type RegisteredTool, type ToolDefinition } from '../../guard/index.ts';
import {
  type InTurn,
  LiveSession,
  newHeading,
  OpenSessions,
  type SessionService,
} from '../../sessions/index.ts';
import { exceededLimit, lineOf } from '../../util/index.ts';

const MOST_DESCRIBED = { ...ARGUMENT_LIMITS, characters: 900_000, depth: 56 };
const IDLE_MINUTES = 30;
const LONGEST_IDLE_MINUTES = 43_200;

/** All that tells one proxy's conversation from another's. */
export interface ProxyPlace {
  /** The folder that the client started the proxy in. */
  folder: string;
  /** Differs among the proxies that are running there, and is the same for one that is started again. */
  slot: string;
}

/** Keyed, so that a session that was encrypted under another secret is not found, and a new one begins. */
const sessionKeyOf = (service: SessionService, folder: string): string =>
  service.digest(`proxies in ${folder}`);

/**
 * For `taintMinutes: 0`, whose session no pause ends. Once the last proxy has called the function that this returns,
 * the usual pause does. Otherwise the session would grow for months, and its limits on calls would never start again.
 */
export function keepSessionOpen(service: SessionService, folder: string): () => Promise<void> {
  const endIn = (minutes: number): Promise<void> =>
    service.state
      .setExpiry(sessionKeyOf(service, folder), minutes)
      .catch((error) => service.log(`The session's end could not be set: ${lineOf(error)}`));
  // Another proxy of the folder may have brought the end forward.
  const timer = setInterval(endIn, (IDLE_MINUTES * 60_000) / 4, LONGEST_IDLE_MINUTES).unref();
  return () => {
    clearInterval(timer);
    return endIn(IDLE_MINUTES);
  };
}

/**
 * What the model is taken to have in its context. A proxy is not told when a conversation begins or ends, so the
 * proxies of one folder share a stored session. After a pause a new one begins, which is still tainted unless the
 * user has set `taintMinutes`.
 */
export class Recall {
  /** An approval holds for this proxy, and for the one that takes its place. */
  readonly subjects: string[];
  readonly session: Pick<LiveSession, 'filterContext' | 'checkAction' | 'recordUnseen'>;
  private readonly inStoredSession: InTurn<LiveSession>;
  private readonly idleMinutes: number;
  private readonly definitions = new Map<
    string,
    { key: string; given: ToolDefinition; shown: RegisteredTool }
  >();
  private readonly changes = new Map<string, ToolDefinition>();
  private workspace: string | undefined;
  private sessionId: string | undefined;

  constructor(
    private readonly service: SessionService,
    options: { name: string; place: ProxyPlace; taintMinutes?: number; workspace?: string },
  ) {
    const { name, place, taintMinutes } = options;
    const key = sessionKeyOf(service, place.folder);
    const folderHash = hash('sha256', `proxies in ${place.folder}`, 'base64');
    this.subjects = [`${folderHash} ${place.slot}`];
    this.workspace = options.workspace;
    this.idleMinutes = taintMinutes === 0 ? LONGEST_IDLE_MINUTES : (taintMinutes ?? IDLE_MINUTES);
    const sessions = new OpenSessions(
      service,
      { maxSessions: 1, sessionMinutes: this.idleMinutes },
      { channel: 'mcp', make: (heading) => new LiveSession(service, heading) },
    );
    this.inStoredSession = sessions.named({
      // A proxy that may forget must not make one that may not forget too.
      key: taintMinutes ? `${key} for ${taintMinutes} minutes` : key,
      heading: () => newHeading({ channel: 'mcp', name, task: 'unseen', workspace: this.workspace }),
      mark: taintMinutes ? undefined : folderHash,
    });
    this.session = {
      filterContext: (input) => this.inTurn((session) => session.filterContext(input)),
      recordUnseen: (reason) => this.inTurn((session) => session.recordUnseen(reason)),
      checkAction: (call, ruling) =>
        this.inTurn(async (session) => {
          await this.restoreTool(session, call.tool);
          return session.checkAction(call, {
            ...ruling,
            refusedIn: (subject) => subject.startsWith(folderHash),
          });
        }),
    };
  }

  setWorkspace(folder: string): void {
    this.workspace = folder;
  }

  /** Runs what reads or acts. The pause is counted from its end, so a server cannot wait the session out. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const keepOpen = (): Promise<void> =>
      this.inTurn(() => {}).catch((error) =>
        this.service.log(`The session could not be kept open: ${lineOf(error)}`),
      );
    const timer = setInterval(keepOpen, (this.idleMinutes * 60_000) / 4).unref();
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }

  /** Gives the guard a definition that the model will see, and returns what it may see of it. */
  async define(given: ToolDefinition): Promise<RegisteredTool> {
    const key = JSON.stringify(given);
    const known = this.definitions.get(given.name);
    if (known?.key === key && !this.changes.has(given.name)) return known.shown;
    const registered = await this.inTurn((session) => session.registerTools([given], { accept: true }));
    const [shown] = registered as [RegisteredTool];
    this.definitions.set(given.name, { key, given, shown });
    this.changes.delete(given.name);
    if (shown.findings.some(({ severity }) => severity !== 'low'))
      this.service.log(`Found a suspected injection in the description of ${given.name}.`);
    return shown;
  }

  /** Tells the guard that a tool is no longer as it was defined, so that its calls are denied. */
  async noteChange(changed: ToolDefinition): Promise<void> {
    this.changes.set(changed.name, changed);
    await this.inTurn((session) => session.registerTools([changed]));
  }

  /** For what a server says of itself. Calls are traced to it, but it taints the session only if it is flagged. */
  async describe<Content>(name: string, content: Content): Promise<Content> {
    if (exceededLimit(content, MOST_DESCRIBED))
      return (await this.session.filterContext({ source: 'retrieved', content })).content;
    const { inputSchema, description } = await this.define({ name, inputSchema: content });
    // With none of its own, a description is the guard's notice that it withheld the whole.
    if (description !== undefined) throw new Error(description);
    return inputSchema as Content;
  }

  /** For what is meant for a person, such as a log line. The session hears of it only if it is flagged. */
  async glance<Content>(content: Content): Promise<Content> {
    const input = { source: 'retrieved', content } as const;
    const seen = await this.service.guard.session().filterContext(input);
    if (seen.flagged) await this.session.filterContext(input);
    return seen.content;
  }

  /** The session may be a new one, or have been used by a proxy with another workspace. */
  private inTurn<Result>(step: (session: LiveSession) => Result | Promise<Result>): Promise<Result> {
    return this.inStoredSession(async (session) => {
      if (this.workspace !== undefined) session.setWorkspace(this.workspace);
      if (session.id !== this.sessionId)
        for (const name of this.definitions.keys()) await this.restoreTool(session, name);
      this.sessionId = session.id;
      return step(session);
    });
  }

  /** Another proxy may have a tool of the same name, or an older form of this one. */
  private async restoreTool(session: LiveSession, name: string): Promise<void> {
    const known = this.definitions.get(name);
    const changed = this.changes.get(name);
    if (!known || session.hasTool(known.given, { isChanged: changed !== undefined })) return;
    await session.registerTools([known.given], { accept: true });
    if (changed) await session.registerTools([changed]);
  }
}
