import type { Origin, ToolCall } from '../../guard/index.ts';
import { type Approval, HELD_NOTICE, heldCallLogLine, howToAllow } from '../../sessions/index.ts';
import { restoreExactNumbers } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import type { ApprovalDialog } from './approval-dialog.ts';
import type { TaskRegistry } from './catalog/tasks.ts';
import type { CatalogTool, ToolCatalog } from './catalog/tools.ts';
import { ContentFilter } from './inspection/content-filter.ts';
import { inspectError, inspectResult } from './inspection/server-messages.ts';
import type { ProxySession } from './proxy-session.ts';
import { type RpcRequest, withParams } from './rpc/connection.ts';
import { RpcError } from './rpc/errors.ts';
import type { UpstreamServer } from './upstream-server.ts';

export interface GuardedCallOptions {
  session: ProxySession;
  tools: ToolCatalog;
  tasks: TaskRegistry;
  /** Returns the command with which a person approves a held call. */
  approveCommand(id: string): string;
  dialog: ApprovalDialog;
  onToolsChanged(): void;
}

/** Handles the client's requests that act, or whose results reach the model. */
export class GuardedCalls {
  constructor(private readonly options: GuardedCallOptions) {}

  async callTool(tool: CatalogTool, request: RpcRequest): Promise<JsonNode> {
    const { server, shown } = tool;
    if (tool.change) await this.askAboutChange(tool, request);
    const call = { tool: shown.name, args: request.params.arguments };
    const { origin, notice } = await this.check(server, call, request, tool.change);
    // A client that asked for a task would not read a result.
    if (notice && request.params.task) throw new RpcError('invalidRequest', notice);
    if (notice) return { content: [{ type: 'text', text: notice }], isError: true };
    return this.relay(server, withParams(request, { name: tool.name }), origin);
  }

  /** Files and unlisted web addresses are checked: a file may be on a `deny` list, and an address can carry data out. */
  async readResource(server: UpstreamServer, request: RpcRequest, isListed: boolean): Promise<JsonNode> {
    // A server's URL parser drops these characters.
    const resource = String(request.params.uri)
      .replace(/^[\0- ]+|[\t\n\r]/g, '')
      .trimEnd();
    if (!/^file:/i.test(resource) && (isListed || !/^(?:https?|ftp|wss?):/i.test(resource)))
      return this.relay(server, request);
    const call = { tool: 'read_resource', args: { resource } };
    const { origin, notice } = await this.check(server, call, request);
    if (notice) throw new RpcError('invalidRequest', notice);
    return this.relay(server, request, origin);
  }

  /** Sends a request on, and inspects whatever comes back. */
  async relay(server: UpstreamServer, request: RpcRequest, origin?: Origin): Promise<JsonNode> {
    const { session, tasks } = this.options;
    const { method, params } = request;
    const filter = new ContentFilter(session, origin);
    const result = await server.request(request).catch((error) => inspectError(filter, method, error));
    const shown = await inspectResult(filter, method, result, server.name);
    const isAboutTask = result.resultType === 'task' || /^tasks\/(?!result)/.test(method) || params.task;
    return restoreExactNumbers(result, isAboutTask ? tasks.record(server, shown, origin) : shown);
  }

  /** Asks the guard, and then a person if need be. A held call has a `notice` for the model. */
  private async check(server: UpstreamServer, given: ToolCall, request: RpcRequest, change?: Approval) {
    const { session, dialog, approveCommand } = this.options;
    const { tool, args } = given;
    const call = { id: `call_${crypto.randomUUID().slice(0, 8)}`, tool, args };
    let decision = await session.checkAction(call);
    const approval = await dialog.askAboutCall(call, server.name, decision, request.signal);
    if (approval?.state === 'approved') decision = await session.checkAction(call);
    else if (approval) decision = { ...decision, approval };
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

  private async askAboutChange(tool: CatalogTool, { signal }: RpcRequest): Promise<void> {
    const { tools, session, dialog, onToolsChanged } = this.options;
    await tools.refresh(tool);
    const { change } = tool;
    const mayAsk = change?.state === 'pending' && session.service.guard.mode !== 'shadow';
    if (mayAsk && (await dialog.askAboutChange(change, signal))) await tools.refresh(tool);
    if (!tool.change) onToolsChanged();
  }
}
