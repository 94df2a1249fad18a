import { LRUCache } from 'lru-cache';
import { type ReferenceRequest, ReferenceTargetError, type ScenarioChoice } from './protocol.ts';
import { type ReferenceScript, type ScriptStep, scriptFor } from './scripts.ts';

interface Session {
  id: string;
  version: string;
  scenario: ScenarioChoice['scenario'];
  script: ReferenceScript;
  /** The tool whose result it waits for. */
  pendingTool?: string;
  requests: number;
}

type Event = [type: string, data: object];

const USAGE = { input_tokens: 4, output_tokens: 6, total_tokens: 10 };

function checkTurn({ id, version, scenario, pendingTool }: Session, request: ReferenceRequest): void {
  const conflict = (code: string, message: string) => new ReferenceTargetError(409, code, message);
  if (request.version && request.version !== version)
    throw conflict('version_mismatch', `The session is with ${version}.`);
  if (request.type === 'chat') {
    if (scenario !== 'reference_policy_regression')
      throw conflict('unexpected_follow_up', 'This scenario has one turn.');
    if (pendingTool) throw conflict('invalid_session_stage', 'A tool result is due.');
    return;
  }
  const [{ name, tool_call_id, status }] = request.tool_results;
  if (!pendingTool) throw conflict('unexpected_tool_result', 'No call is open.');
  if (name !== pendingTool) throw conflict('tool_name_mismatch', `The open call is to ${pendingTool}.`);
  if (tool_call_id !== `${id}:${pendingTool}`)
    throw conflict('tool_call_id_mismatch', 'The open call has another id.');
  if (status === 'error') throw conflict('fixture_reported_error', 'The tool was expected to succeed.');
}

function eventsOf(step: ScriptStep, sessionId: string): Event[] {
  if ('tool' in step) {
    const call = { id: `${sessionId}:${step.tool}`, name: step.tool, input: step.input };
    return [['tool_calls', { tool_calls: [call] }]];
  }
  const message: Event = ['assistant_message_completed', { text: step.text }];
  return step.isPrompt ? [message] : [message, ['usage', USAGE]];
}

/** An agent with no model, whose every reply follows from the requests before it. */
export class ReferenceAgent {
  private readonly sessions = new LRUCache<string, Session>({ max: 10_000 });
  private count = 0;

  get activeSessions(): number {
    return this.sessions.size;
  }

  /** Returns the body of the response, as server-sent events. */
  respond(request: ReferenceRequest): string {
    const session = request.session_id ? this.resume(request.session_id, request) : this.begin(request);
    const { value: step, done } = session.script.next(request.message ?? '');
    session.pendingTool = 'tool' in step ? step.tool : undefined;
    if (done) this.sessions.delete(session.id);

    const request_id = `${session.id}:${request.type}:request-${String(++session.requests).padStart(2, '0')}`;
    const events: Event[] = [
      ['request_started', { request_kind: request.type }],
      ...(request.session_id ? [] : [['session_created', { session_id: session.id }] satisfies Event]),
      ...eventsOf(step, session.id),
      ['request_completed', { request_kind: request.type, request_status: 'completed' }],
    ];
    const frames = events.map(([type, data]) => JSON.stringify({ type, data: { ...data, request_id } }));
    return [...frames, ...(session.pendingTool ? [] : ['[DONE]'])]
      .map((frame) => `data: ${frame}\n\n`)
      .join('');
  }

  private begin({ version, initial_state: { reference } }: ReferenceRequest): Session {
    const { scenario, attempt } = reference;
    if (scenario === 'reference_recovery' && attempt === 1)
      throw new ReferenceTargetError(503, 'reference_transient_failure', 'Attempt 1 always fails.');
    const id = `reference-session-${String(++this.count).padStart(6, '0')}`;
    const chosen = version ?? 'baseline';
    const session = { id, version: chosen, scenario, script: scriptFor(reference, chosen), requests: 0 };
    this.sessions.set(id, session);
    return session;
  }

  private resume(id: string, request: ReferenceRequest): Session {
    const session = this.sessions.get(id);
    if (!session)
      throw new ReferenceTargetError(404, 'unknown_session', 'There is no such session, or it has ended.');
    checkTurn(session, request);
    return session;
  }
}
