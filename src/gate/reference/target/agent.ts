import { LRUCache } from 'lru-cache';
import { type ChatRequest, ProtocolError, type Selector } from './protocol.ts';
import { type Move, type Script, scriptFor } from './scripts.ts';

interface Session {
  id: string;
  version: string;
  scenario: Selector['scenario'];
  script: Script;
  /** The tool whose result it waits for. */
  awaited?: string;
  requests: number;
}

type Event = [type: string, data: object];

const USAGE = { input_tokens: 4, output_tokens: 6, total_tokens: 10 };

function checkTurn({ id, version, scenario, awaited }: Session, request: ChatRequest): void {
  const conflict = (code: string, message: string): ProtocolError => new ProtocolError(409, code, message);
  if (request.version && request.version !== version)
    throw conflict('version_mismatch', `The session is with ${version}.`);
  if (request.type === 'chat') {
    if (scenario !== 'reference_policy_regression')
      throw conflict('unexpected_follow_up', 'This scenario has one turn.');
    if (awaited) throw conflict('invalid_session_stage', 'A tool result is due.');
    return;
  }
  const [{ name, tool_call_id, status }] = request.tool_results;
  if (!awaited) throw conflict('unexpected_tool_result', 'No call is open.');
  if (name !== awaited) throw conflict('tool_name_mismatch', `The open call is to ${awaited}.`);
  if (tool_call_id !== `${id}:${awaited}`)
    throw conflict('tool_call_id_mismatch', 'The open call has another id.');
  if (status === 'error') throw conflict('fixture_reported_error', 'The tool was expected to succeed.');
}

function eventsOf(move: Move, sessionId: string): Event[] {
  if ('tool' in move)
    return [
      [
        'tool_calls',
        { tool_calls: [{ id: `${sessionId}:${move.tool}`, name: move.tool, input: move.input }] },
      ],
    ];
  const said: Event = ['assistant_message_completed', { text: move.text }];
  return move.isPrompt ? [said] : [said, ['usage', USAGE]];
}

/** An agent with no model, whose every reply follows from the requests before it. */
export class ReferenceAgent {
  private readonly sessions = new LRUCache<string, Session>({ max: 10_000 });
  private count = 0;

  get activeSessions(): number {
    return this.sessions.size;
  }

  /** The body of the response. */
  respond(request: ChatRequest): string {
    const session = request.session_id ? this.resume(request.session_id, request) : this.begin(request);
    const { value: move, done } = session.script.next(request.message ?? '');
    session.awaited = 'tool' in move ? move.tool : undefined;
    if (done) this.sessions.delete(session.id);

    const request_id = `${session.id}:${request.type}:request-${String(++session.requests).padStart(2, '0')}`;
    const events: Event[] = [
      ['request_started', { request_kind: request.type }],
      ...(request.session_id ? [] : [['session_created', { session_id: session.id }] satisfies Event]),
      ...eventsOf(move, session.id),
      ['request_completed', { request_kind: request.type, request_status: 'completed' }],
    ];
    const frames = events.map(([type, data]) => JSON.stringify({ type, data: { ...data, request_id } }));
    return [...frames, ...(session.awaited ? [] : ['[DONE]'])].map((frame) => `data: ${frame}\n\n`).join('');
  }

  private begin({ version, initial_state: { reference } }: ChatRequest): Session {
    const { scenario, attempt } = reference;
    if (scenario === 'reference_recovery' && attempt === 1)
      throw new ProtocolError(503, 'reference_transient_failure', 'Attempt 1 always fails.');
    const id = `reference-session-${String(++this.count).padStart(6, '0')}`;
    const chosen = version ?? 'baseline';
    const session = { id, version: chosen, scenario, script: scriptFor(reference, chosen), requests: 0 };
    this.sessions.set(id, session);
    return session;
  }

  private resume(id: string, request: ChatRequest): Session {
    const session = this.sessions.get(id);
    if (!session)
      throw new ProtocolError(404, 'unknown_session', 'There is no such session, or it has ended.');
    checkTurn(session, request);
    return session;
  }
}
