import type { Origin } from '../../../guard/index.ts';
import { isRecord, mergeExactJson } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { UpstreamServer } from '../upstream-server.ts';

interface Task {
  server: UpstreamServer;
  /** The id that its server uses. */
  taskId: string;
  /** The call that began the task, and to which its result is attributed. */
  origin?: Origin;
}

const MAX_TASKS = 10_000;

/** Remembers which server has which task. A task keeps its id, unless another server has already used it. */
export class TaskRegistry {
  private readonly byShownId = new Map<unknown, Task>();

  /** Unless `mayResume` says so, the client cannot ask about a task that began before the proxy started. */
  constructor(
    private readonly servers: UpstreamServer[],
    private readonly mayResume: () => boolean,
  ) {}

  /** Records the task that a server's message is about, and returns the message with the id that the client knows. */
  record(server: UpstreamServer, message: JsonNode, origin?: Origin): JsonNode {
    const { task, taskId } = message;
    const isNested = isRecord(task) && 'taskId' in task;
    if (typeof taskId !== 'string')
      return isNested ? { ...message, task: this.record(server, task, origin) } : message;
    const shownId = this.shownIdOf(server, taskId);
    this.byShownId.set(shownId, { server, taskId, origin: origin ?? this.byShownId.get(shownId)?.origin });
    if (this.byShownId.size > MAX_TASKS) this.byShownId.delete(this.byShownId.keys().next().value);
    return mergeExactJson(message, { taskId: shownId });
  }

  originOf(server: UpstreamServer, taskId: unknown): Origin | undefined {
    return this.byShownId.get(this.shownIdOf(server, String(taskId)))?.origin;
  }

  /** Returns undefined if the server is not certain. Servers are never tried in turn, since the id grants access. */
  lookUp(shownId: unknown): Task | undefined {
    const known = this.byShownId.get(shownId);
    // A list or a notification can name a task that no call through this proxy began.
    if (!this.mayResume()) return known?.origin && known;
    if (known || typeof shownId !== 'string') return known;
    const [server, other] = this.servers.filter(
      (candidate) => candidate.offers('tasks') || candidate.offers('io.modelcontextprotocol/tasks'),
    );
    return server && !other ? { server, taskId: shownId } : undefined;
  }

  private shownIdOf(server: UpstreamServer, taskId: string): string {
    const isTaken = (id: string): boolean => {
      const task = this.byShownId.get(id);
      return task !== undefined && (task.server !== server || task.taskId !== taskId);
    };
    let id = taskId;
    while (isTaken(id)) id = server.prefix + id;
    return id;
  }
}
