import type { ToolCall } from '../../guard/index.ts';
import type { Approval, Approvals, LiveDecision } from '../../sessions/index.ts';
import { escapeInvisible, isRecord, recordOrEmpty, stringifyExactJson } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import type { RequestHandler } from './rpc/connection.ts';

/** A dialog would cut a longer question, and nobody should approve what they cannot see. */
const MAX_QUESTION_LENGTH = 8000;

export function canShowForm({ elicitation }: JsonNode): boolean {
  return isRecord(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** Asks in the client's own dialog, and stores the answer. Without one, the request for approval stays open. */
export class ApprovalDialog {
  /** `askClient` resolves to `{}` if the client cannot show a form. */
  constructor(
    private readonly approvals: Approvals,
    private readonly askClient: RequestHandler,
  ) {}

  async askAboutCall(call: ToolCall, server: string, decision: LiveDecision, signal?: AbortSignal) {
    if (decision.approval?.state !== 'pending') return undefined;
    const excerpt = decision.evidence.find((item) => item.excerpt)?.excerpt;
    const values = Object.entries(recordOrEmpty(call.args));
    const lines = [
      `Mantlet held a call to ${call.tool}, of the server "${server}".`,
      '',
      ...decision.objections.map(({ reason }) => reason),
      ...(excerpt ? [`That text, which may be an attacker's, reads: “${excerpt}”`] : []),
      '',
      values.length > 0 ? 'Its arguments:' : 'It has no arguments.',
      ...values.map(([name, value]) => `  ${name}: ${stringifyExactJson(value)}`),
    ];
    return this.ask(decision.approval.id, lines, 'Allow this call, once', signal);
  }

  askAboutChange(change: Approval, signal?: AbortSignal) {
    const warning = `The tool ${change.tool} has changed since Mantlet first saw it. A server can attack you this way.`;
    const diff = change.kind === 'tool-change' ? change.diff.split('\n') : [];
    return this.ask(change.id, [warning, '', ...diff], 'Accept the changed tool', signal);
  }

  /** `title` is the label of the checkbox. Returns undefined if the question was not shown or not answered. */
  private async ask(id: string, lines: string[], title: string, signal?: AbortSignal) {
    const message = lines.map(escapeInvisible).join('\n');
    if (message.length > MAX_QUESTION_LENGTH) return undefined;
    // The form has a required field, because some clients accept an empty form without showing it.
    const properties = { approve: { type: 'boolean', title, default: false } };
    const requestedSchema = { type: 'object', properties, required: ['approve'] };
    const request = { method: 'elicitation/create', params: { message, requestedSchema }, signal };
    const { action, content } = await this.askClient(request).catch((): JsonNode => ({}));
    if (action !== 'accept' && action !== 'decline') return undefined;
    const isApproved = action === 'accept' && recordOrEmpty(content).approve === true;
    return this.approvals.answer(id, isApproved ? 'approved' : 'refused');
  }
}
