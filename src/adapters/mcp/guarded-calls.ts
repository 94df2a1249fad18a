import { isRecord } from '../../core/json.ts';
import type { Origin } from '../../guard/types.ts';
import { HELD_NOTICE } from '../held-notice.ts';
import type { Desk } from '../live/desk.ts';
import type { Ruling } from '../live/live-session.ts';
import { logLine, wayForward } from '../live/notice.ts';
import type { Node } from '../wire-node.ts';
import { askPerson, callQuestion, changeQuestion } from './ask-person.ts';
import { Inspector } from './inspect.ts';
import type { Recall } from './recall.ts';
import type { Flight } from './rpc/peer.ts';
import { RPC_CODES, RpcError } from './rpc/rpc-error.ts';
import type { Tool, ToolCatalog } from './tool-catalog.ts';
import type { UpstreamServer } from './upstream-server.ts';

export interface CallOptions {
  desk: Desk;
  recall: Recall;
  catalog: ToolCatalog;
  /** The command with which a person approves. */
  approveCommand(id: string): string;
  /** Undefined where the client has no dialog. */
  elicit(): ((params: Node, flight: Flight) => Promise<Node>) | undefined;
  onToolsChanged(): void;
}

const MOST_TASKS = 10_000;

/** The requests that act, or whose results reach the model. */
export class GuardedCalls {
  /** A call that runs as a task gives its result later, under the task's id. */
  private readonly tasks = new Map<unknown, { server: UpstreamServer; origin: Origin }>();
  private count = 0;

  constructor(private readonly options: CallOptions) {}

  async callTool(params: Node, flight: Flight): Promise<Node> {
    const tool = await this.options.catalog.find(params.name);
    const { server, shown } = tool;
    if (tool.change) await this.reviewChange(tool, flight);
    const { origin, notice } = await this.judge(server, shown.name, params.arguments, flight, tool);
    // A client that asked for a task would not read a result.
    if (notice && params.task) throw new RpcError(RPC_CODES.invalidRequest, notice);
    if (notice) return { content: [{ type: 'text', text: notice }], isError: true };

    const result = await this.relay(server, 'tools/call', { ...params, name: tool.name }, flight, origin);
    if (isRecord(result.task)) this.tasks.set(result.task.taskId, { server, origin });
    if (this.tasks.size > MOST_TASKS) this.tasks.delete(this.tasks.keys().next().value);
    return result;
  }

  /** A file can be on a `deny` list, and an address that no server listed can carry data out. */
  async readResource(
    server: UpstreamServer,
    params: Node,
    flight: Flight,
    { isListed }: { isListed: boolean },
  ): Promise<Node> {
    // A server's URL parser drops these.
    const resource = String(params.uri)
      .replace(/^[\0- ]+|[\t\n\r]/g, '')
      .trimEnd();
    if (!/^file:/i.test(resource) && (isListed || !/^(?:https?|ftp|wss?):/i.test(resource)))
      return this.relay(server, 'resources/read', params, flight);
    const { origin, notice } = await this.judge(server, 'read_resource', { resource }, flight);
    if (notice) throw new RpcError(RPC_CODES.invalidRequest, notice);
    return this.relay(server, 'resources/read', params, flight, origin);
  }

  async askAboutTask(method: string, params: Node, flight: Flight): Promise<Node> {
    const task = this.tasks.get(params.taskId);
    if (!task) throw new RpcError(RPC_CODES.invalidParams, 'No call through this proxy began that task.');
    if (method === 'tasks/result') return this.relay(task.server, method, params, flight, task.origin);
    return this.options.recall.glance(await task.server.request(method, params, flight));
  }

  /** Sends a request on, and inspects whatever comes back. */
  async relay(
    server: UpstreamServer,
    method: string,
    params: Node,
    { signal, onProgress }: Flight,
    origin: Origin = { source: 'retrieved' },
  ): Promise<Node> {
    const { recall } = this.options;
    const inspector = new Inspector(recall, origin);
    const glanced = async (progress: Node): Promise<void> =>
      onProgress?.(
        progress.message ? { ...progress, message: await recall.glance(progress.message) } : progress,
      );
    const result = await server
      .request(method, params, { signal, onProgress: onProgress && glanced })
      .catch((error) => inspector.error(error));
    return inspector.message(result);
  }

  private async judge(
    server: UpstreamServer,
    tool: string,
    args: unknown,
    { signal }: Flight,
    { change }: Pick<Tool, 'change'> = {},
  ): Promise<{ origin: Origin; notice?: string }> {
    const { desk, recall, approveCommand } = this.options;
    const id = `call_${this.count++}`;
    const check = (): Promise<Ruling> =>
      recall.session.checkAction({ id, tool, args }, { subjects: recall.subjects });
    let ruling = await check();
    if (ruling.approval?.state === 'pending') {
      const lines = callQuestion(tool, server.name, args, ruling);
      const answer = await this.ask({
        id: ruling.approval.id,
        lines,
        title: 'Allow this call, once',
        signal,
      });
      if (answer) ruling = answer.state === 'approved' ? await check() : { ...ruling, approval: answer };
    }
    const line = logLine(tool, ruling);
    if (line) desk.log(line);
    const origin: Origin = { source: 'tool', tool, callId: id };
    if (ruling.verdict === 'allow') return { origin };

    const isChange = change !== undefined && ruling.rule === 'constrain.tool-changed';
    const way = isChange
      ? `A person can read the change with \`${approveCommand(change.id).replace(' approve ', ' show ')}\`, and accept it with \`${approveCommand(change.id)}\`.`
      : wayForward(ruling, approveCommand);
    return { origin, notice: `${HELD_NOTICE} Why (${ruling.rule}): ${ruling.reason} ${way}` };
  }

  private async reviewChange(tool: Tool, { signal }: Flight): Promise<void> {
    const { catalog, desk, onToolsChanged } = this.options;
    await catalog.review(tool);
    const { change } = tool;
    if (change?.state === 'pending' && desk.guard.mode !== 'shadow') {
      const answer = await this.ask({
        id: change.id,
        lines: changeQuestion(change),
        title: 'Accept the changed tool',
        signal,
      });
      if (answer) await catalog.review(tool);
    }
    if (!tool.change) onToolsChanged();
  }

  private async ask(question: Parameters<typeof askPerson>[2]): ReturnType<typeof askPerson> {
    const elicit = this.options.elicit();
    return elicit && askPerson(elicit, this.options.desk.store.approvals, question);
  }
}
