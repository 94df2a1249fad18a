import type { Origin } from '../../guard/index.ts';
import {
  HELD_NOTICE,
  type LiveDecision,
  logLine,
  type SessionService,
  wayForward,
} from '../../sessions/index.ts';
import type { Node } from '../message-formats/index.ts';
import { askPerson, callQuestion, changeQuestion } from './approval-dialog.ts';
import { likeGiven } from './exact-fields.ts';
import { Inspector } from './inspection/content-filter.ts';
import type { Recall } from './proxy-session.ts';
import type { Flight } from './rpc/connection.ts';
import { RPC_CODES, RpcError } from './rpc/errors.ts';
import type { ServerMessages } from './inspection/server-messages.ts';
import type { Tasks } from './catalog/tasks.ts';
import type { Tool, ToolCatalog } from './catalog/tools.ts';
import type { UpstreamServer } from './upstream-server.ts';

export interface CallOptions {
  service: SessionService;
  recall: Recall;
  catalog: ToolCatalog;
  messages: ServerMessages;
  tasks: Tasks;
  /** The command with which a person approves. */
  approveCommand(id: string): string;
  /** Undefined where the client has no dialog. */
  elicit(): ((params: Node, flight: Flight) => Promise<Node>) | undefined;
  onToolsChanged(): void;
}

/** The requests that act, or whose results reach the model. */
export class GuardedCalls {
  constructor(private readonly options: CallOptions) {}

  /** For a server's error that comes from another request than the client's own, such as that for a list. */
  readonly inspectError = (error: unknown): Promise<never> => new Inspector(this.options.recall).error(error);

  async callTool(params: Node, flight: Flight): Promise<Node> {
    const tool = await this.options.catalog.find(params.name).catch(this.inspectError);
    const { server, shown } = tool;
    if (tool.change) await this.reviewChange(tool, flight);
    const { origin, notice } = await this.judge(server, shown.name, params.arguments, flight, tool);
    // A client that asked for a task would not read a result.
    if (notice && params.task) throw new RpcError(RPC_CODES.invalidRequest, notice);
    if (notice) return { content: [{ type: 'text', text: notice }], isError: true };

    return this.relay(server, 'tools/call', { ...params, name: tool.name }, flight, origin);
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
    const { server, taskId, origin } = this.options.tasks.find(params.taskId);
    return this.relay(server, method, { ...params, taskId }, flight, origin);
  }

  /** Sends a request on, and inspects whatever comes back. */
  async relay(
    server: UpstreamServer,
    method: string,
    params: Node,
    flight: Flight,
    origin?: Origin,
  ): Promise<Node> {
    const { recall, messages, tasks } = this.options;
    const inspector = new Inspector(recall, origin);
    const result = await server
      .request(method, params, flight)
      .catch((error) => messages.error(method, error, inspector));
    const shown = await messages.result(method, result, inspector, server.name);
    const isAboutTask = result.resultType === 'task' || /^tasks\/(?!result)/.test(method) || params.task;
    return likeGiven(result, isAboutTask ? tasks.note(server, shown, origin) : shown);
  }

  private async judge(
    server: UpstreamServer,
    tool: string,
    args: unknown,
    { signal }: Flight,
    { change }: Pick<Tool, 'change'> = {},
  ): Promise<{ origin: Origin; notice?: string }> {
    const { service, recall, approveCommand } = this.options;
    const id = `call_${crypto.randomUUID().slice(0, 8)}`;
    const check = (): Promise<LiveDecision> =>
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
    if (line) service.log(line);
    const origin: Origin = { source: 'tool', tool, callId: id };
    if (ruling.verdict === 'allow') return { origin };

    const isChange = change !== undefined && ruling.rule === 'constrain.tool-changed';
    const way = isChange
      ? `A person can read the change with \`${approveCommand(change.id).replace(' approve ', ' show ')}\`, and accept it with \`${approveCommand(change.id)}\`.`
      : wayForward(ruling, approveCommand);
    return { origin, notice: `${HELD_NOTICE} Why (${ruling.rule}): ${ruling.reason} ${way}` };
  }

  private async reviewChange(tool: Tool, { signal }: Flight): Promise<void> {
    const { catalog, service, onToolsChanged } = this.options;
    await catalog.review(tool);
    const { change } = tool;
    if (change?.state === 'pending' && service.guard.mode !== 'shadow') {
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
    return elicit && askPerson(elicit, this.options.service.store.approvals, question);
  }
}
