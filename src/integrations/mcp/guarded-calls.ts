import type { Origin } from '../../guard/index.ts';
import { type Approval, HELD_NOTICE, heldCallLogLine, howToAllow } from '../../sessions/index.ts';
import { restoreExactNumbers } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import {
  type ApprovalQuestion,
  askInDialog,
  callQuestion,
  changeQuestion,
  type Elicit,
} from './approval-dialog.ts';
import type { TaskRegistry } from './catalog/tasks.ts';
import type { CatalogTool, ToolCatalog } from './catalog/tools.ts';
import { ContentFilter } from './inspection/content-filter.ts';
import { inspectError, inspectResult } from './inspection/server-messages.ts';
import type { ProxySession } from './proxy-session.ts';
import type { RequestContext } from './rpc/connection.ts';
import { RPC_CODES, RpcError } from './rpc/errors.ts';
import type { UpstreamServer } from './upstream-server.ts';

export interface GuardedCallOptions {
  session: ProxySession;
  tools: ToolCatalog;
  tasks: TaskRegistry;
  /** Returns the command with which a person approves a held call. */
  approveCommand(id: string): string;
  elicit: Elicit;
  onToolsChanged(): void;
}

/** Handles the client's requests that act, or whose results reach the model. */
export class GuardedCalls {
  constructor(private readonly options: GuardedCallOptions) {}

  async callTool(tool: CatalogTool, params: JsonNode, context: RequestContext): Promise<JsonNode> {
    const { server, shown } = tool;
    if (tool.change) await this.askAboutChange(tool, context);
    const { origin, notice } = await this.check(server, shown.name, params.arguments, context, tool.change);
    // A client that asked for a task would not read a result.
    if (notice && params.task) throw new RpcError(RPC_CODES.invalidRequest, notice);
    if (notice) return { content: [{ type: 'text', text: notice }], isError: true };
    return this.relay(server, 'tools/call', { ...params, name: tool.name }, context, origin);
  }

  /** Files and unlisted web addresses are checked: a file may be on a `deny` list, and an address can carry data out. */
  async readResource(
    server: UpstreamServer,
    params: JsonNode,
    context: RequestContext,
    isListed: boolean,
  ): Promise<JsonNode> {
    // A server's URL parser drops these characters.
    const resource = String(params.uri)
      .replace(/^[\0- ]+|[\t\n\r]/g, '')
      .trimEnd();
    if (!/^file:/i.test(resource) && (isListed || !/^(?:https?|ftp|wss?):/i.test(resource)))
      return this.relay(server, 'resources/read', params, context);
    const { origin, notice } = await this.check(server, 'read_resource', { resource }, context);
    if (notice) throw new RpcError(RPC_CODES.invalidRequest, notice);
    return this.relay(server, 'resources/read', params, context, origin);
  }

  /** Sends a request on, and inspects whatever comes back. */
  async relay(
    server: UpstreamServer,
    method: string,
    params: JsonNode,
    context: RequestContext,
    origin?: Origin,
  ): Promise<JsonNode> {
    const filter = new ContentFilter(this.options.session, origin);
    const result = await server
      .request(method, params, context)
      .catch((error) => inspectError(filter, method, error));
    const shown = await inspectResult(filter, method, result, server.name);
    const isAboutTask = result.resultType === 'task' || /^tasks\/(?!result)/.test(method) || params.task;
    return restoreExactNumbers(
      result,
      isAboutTask ? this.options.tasks.record(server, shown, origin) : shown,
    );
  }

  /** Asks the guard, and then a person if need be. A held call has a `notice` for the model. */
  private async check(
    server: UpstreamServer,
    tool: string,
    args: unknown,
    context: RequestContext,
    change?: Approval,
  ): Promise<{ origin: Origin; notice?: string }> {
    const { session, approveCommand } = this.options;
    const call = { id: `call_${crypto.randomUUID().slice(0, 8)}`, tool, args };
    let decision = await session.checkAction(call);
    if (decision.approval?.state === 'pending') {
      const approval = await this.ask(
        decision.approval.id,
        callQuestion(tool, server.name, args, decision),
        context,
      );
      if (approval)
        decision =
          approval.state === 'approved' ? await session.checkAction(call) : { ...decision, approval };
    }
    const line = heldCallLogLine(tool, decision);
    if (line) session.service.log(line);
    const origin: Origin = { source: 'tool', tool, callId: call.id };
    if (decision.verdict === 'allow') return { origin };

    const accept = change && decision.rule === 'constrain.tool-changed' && approveCommand(change.id);
    const advice = accept
      ? `A person can read the change with \`${accept.replace(' approve ', ' show ')}\`, and accept it with \`${accept}\`.`
      : howToAllow(decision, approveCommand);
    return { origin, notice: `${HELD_NOTICE} Why (${decision.rule}): ${decision.reason} ${advice}` };
  }

  private async askAboutChange(tool: CatalogTool, context: RequestContext): Promise<void> {
    const { tools, session, onToolsChanged } = this.options;
    await tools.refresh(tool);
    const { change } = tool;
    const mayAsk = change?.state === 'pending' && session.service.guard.mode !== 'shadow';
    if (mayAsk && (await this.ask(change.id, changeQuestion(change), context))) await tools.refresh(tool);
    if (!tool.change) onToolsChanged();
  }

  /** Stores the person's answer. Without one, the request for approval stays open. */
  private async ask(
    id: string,
    question: ApprovalQuestion,
    { signal }: RequestContext,
  ): Promise<Approval | undefined> {
    const answer = await askInDialog(this.options.elicit, question, signal);
    return answer && this.options.session.service.approvals.answer(id, answer);
  }
}
