import type { Approval, ApprovalRequests, LiveDecision } from '../../sessions/index.ts';
import { isRecord, stringifyWire, visible } from '../../util/index.ts';
import type { Node } from '../message-formats/index.ts';
import type { Flight } from './rpc/connection.ts';

/** A dialog would cut a longer one, and nobody should approve what they cannot see. */
const LONGEST_QUESTION = 8000;

export function canElicit({ elicitation }: Node): boolean {
  return isRecord(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

export function callQuestion(
  tool: string,
  server: string,
  args: unknown,
  { objections, evidence }: LiveDecision,
): string[] {
  const excerpt = evidence.find((each) => each.excerpt)?.excerpt;
  const values = isRecord(args) ? Object.entries(args) : [];
  return [
    `Mantlet held a call to ${tool}, of the server "${server}".`,
    '',
    ...objections.map(({ reason }) => reason),
    ...(excerpt ? [`That text, which may be an attacker's, reads: “${excerpt}”`] : []),
    '',
    values.length > 0 ? 'Its arguments:' : 'It has no arguments.',
    ...values.map(([name, value]) => `  ${name}: ${stringifyWire(value)}`),
  ];
}

export function changeQuestion(change: Approval): string[] {
  const diff = change.kind === 'tool-change' ? change.diff.split('\n') : [];
  return [
    `The tool ${change.tool} has changed since Mantlet first saw it. A server can attack you this way.`,
    '',
    ...diff,
  ];
}

/** Puts a question through the client's own dialog, and stores the answer. Without one, the question stays open. */
export async function askPerson(
  elicit: (params: Node, flight: Flight) => Promise<Node>,
  approvals: ApprovalRequests,
  { id, lines, title, signal }: { id: string; lines: string[]; title: string; signal?: AbortSignal },
): Promise<Approval | undefined> {
  const message = lines.map(visible).join('\n');
  if (message.length > LONGEST_QUESTION) return undefined;
  // Some clients accept a form with no fields by themselves.
  const requestedSchema = {
    type: 'object',
    properties: { approve: { type: 'boolean', title, default: false } },
    required: ['approve'],
  };
  const { action, content } = await elicit({ message, requestedSchema }, { signal }).catch((): Node => ({}));
  if (action !== 'accept' && action !== 'decline') return undefined;
  return approvals.answer(
    id,
    action === 'accept' && isRecord(content) && content.approve === true ? 'approved' : 'refused',
  );
}
