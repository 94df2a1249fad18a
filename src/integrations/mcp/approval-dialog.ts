import type { Approval, LiveDecision } from '../../sessions/index.ts';
import { escapeInvisible, isRecord, stringifyExactJson } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';

/** A dialog would cut a longer question, and nobody should approve what they cannot see. */
const MAX_QUESTION_LENGTH = 8000;

/** Sends `elicitation/create` to the client. It resolves to `{}` if the client cannot show a form. */
export type Elicit = (params: JsonNode, signal?: AbortSignal) => Promise<JsonNode>;

export interface ApprovalQuestion {
  lines: string[];
  /** The label of the checkbox. */
  title: string;
}

export function canShowForm({ elicitation }: JsonNode): boolean {
  return isRecord(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

export function callQuestion(
  tool: string,
  server: string,
  args: unknown,
  decision: LiveDecision,
): ApprovalQuestion {
  const excerpt = decision.evidence.find((item) => item.excerpt)?.excerpt;
  const values = isRecord(args) ? Object.entries(args) : [];
  const lines = [
    `Mantlet held a call to ${tool}, of the server "${server}".`,
    '',
    ...decision.objections.map(({ reason }) => reason),
    ...(excerpt ? [`That text, which may be an attacker's, reads: “${excerpt}”`] : []),
    '',
    values.length > 0 ? 'Its arguments:' : 'It has no arguments.',
    ...values.map(([name, value]) => `  ${name}: ${stringifyExactJson(value)}`),
  ];
  return { lines, title: 'Allow this call, once' };
}

export function changeQuestion(change: Approval): ApprovalQuestion {
  const warning = `The tool ${change.tool} has changed since Mantlet first saw it. A server can attack you this way.`;
  const diff = change.kind === 'tool-change' ? change.diff.split('\n') : [];
  return { lines: [warning, '', ...diff], title: 'Accept the changed tool' };
}

/** Asks in the client's own dialog. Returns undefined if the question was not shown or not answered. */
export async function askInDialog(
  elicit: Elicit,
  { lines, title }: ApprovalQuestion,
  signal?: AbortSignal,
): Promise<'approved' | 'refused' | undefined> {
  const message = lines.map(escapeInvisible).join('\n');
  if (message.length > MAX_QUESTION_LENGTH) return undefined;
  // The form has a required field, because some clients accept an empty form without showing it.
  const properties = { approve: { type: 'boolean', title, default: false } };
  const requestedSchema = { type: 'object', properties, required: ['approve'] };
  const { action, content } = await elicit({ message, requestedSchema }, signal).catch((): JsonNode => ({}));
  if (action !== 'accept' && action !== 'decline') return undefined;
  return action === 'accept' && isRecord(content) && content.approve === true ? 'approved' : 'refused';
}
