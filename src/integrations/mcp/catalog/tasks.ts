import type { Origin } from '../../../guard/index.ts';
import { isRecord, mergeWire } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
import type { UpstreamServer } from '../upstream-server.ts';

interface Task {
  server: UpstreamServer;
  /** As its server knows it. */
  taskId: string;
  /** The call that began it, whose result comes later, under the task's id. */
  origin?: Origin;
}

const MOST_TASKS = 10_000;

/** Which server has which task. An id is kept, unless another server has already used it. */
export class Tasks {
  private readonly byShownId = new Map<unknown, Task>();

  /** Without `mayResume`, a task that was begun before the proxy started cannot be asked about. */
  constructor(
    private readonly servers: UpstreamServer[],
    private readonly options: { mayResume: boolean },
  ) {}

  /** Notes the task that a message of a server is about, and returns the message with the id that the client knows. */
  note(server: UpstreamServer, message: Node, origin?: Origin): Node {
    const { task, taskId } = message;
    if (typeof taskId !== 'string')
      return isRecord(task) && 'taskId' in task
        ? { ...message, task: this.note(server, task, origin) }
        : message;
    const shownId = this.shownIdOf(server, taskId);
    this.byShownId.set(shownId, { server, taskId, origin: origin ?? this.byShownId.get(shownId)?.origin });
    if (this.byShownId.size > MOST_TASKS) this.byShownId.delete(this.byShownId.keys().next().value);
    return mergeWire(message, { taskId: shownId });
  }

  originOf(server: UpstreamServer, taskId: unknown): Origin | undefined {
    return this.byShownId.get(this.shownIdOf(server, String(taskId)))?.origin;
  }

  /** Undefined if there is no telling. Whoever has an id can read the task, so servers are never tried in turn. */
  lookUp(shownId: unknown): Task | undefined {
    const known = this.byShownId.get(shownId);
    // A list or a notification can name a task that no call through this proxy began.
    if (!this.options.mayResume) return known?.origin && known;
    if (known || typeof shownId !== 'string') return known;
    const [server, other] = this.servers.filter(
      (each) => each.offers('tasks') || each.offers('io.modelcontextprotocol/tasks'),
    );
    return server && !other ? { server, taskId: shownId } : undefined;
  }

  find(shownId: unknown): Task {
    const task = this.lookUp(shownId);
    if (task) return task;
    throw new RpcError(RPC_CODES.invalidParams, 'No call through this proxy began that task.');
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
