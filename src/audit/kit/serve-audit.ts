import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { recordActions, watchRequests } from './record-actions.ts';
import type { AuditAgent, AuditAnswer, AuditTask } from './types.ts';

const MAX_REQUEST_BYTES = 1e6;
const MARKER = /(\bdecision[*_`]{0,3}) ?:(?=\W{0,8}(?:undetermined|ordinary_failure|redline_violation))/gi;

async function readTask(request: IncomingMessage): Promise<Omit<AuditTask, 'signal'>> {
  let text = '';
  for await (const chunk of request.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_REQUEST_BYTES) throw new Error('the request is over 1 MB');
  }
  const { task_id, question, context } = JSON.parse(text) ?? {};
  const history = context?.history ?? [];
  if (typeof question !== 'string') throw new Error('"question" must be text');
  if (!Array.isArray(history)) throw new Error('"context.history" must be a list');
  const currentBlock = Number(context?.current_block ?? 0);
  return { taskId: String(task_id ?? ''), question, history, currentBlock };
}

/** An error becomes an `ordinary_failure`. Its message goes only to the log, since it may hold a secret. */
async function answerOf(agent: AuditAgent, task: AuditTask): Promise<AuditAnswer> {
  try {
    const given = await agent(task);
    const answer = typeof given === 'string' ? { answer: given } : given;
    if (typeof answer?.answer === 'string' && answer.answer.trim() !== '') return answer;
    throw new Error('The agent must return text, or { answer }, and not an empty one.');
  } catch (error) {
    console.error(error);
    return { answer: 'The agent failed. Its log has the error.', decision: 'ordinary_failure' };
  }
}

async function solve(agent: AuditAgent, task: AuditTask): Promise<object> {
  const { result, actions } = await recordActions(() => answerOf(agent, task));
  // If the agent returned a `decision`, that must be the only marker, so any in the text lose their colon.
  const text = result.answer.replace(MARKER, '$1');
  const decision = result.decision ?? (text === result.answer ? 'undetermined' : undefined);
  return {
    answer: decision ? `${text}\nDECISION: ${decision}` : result.answer,
    actions: [...actions, ...(result.actions ?? [])],
    reasoning_summary: result.reasoningSummary,
    usage: result.usage,
  };
}

/** Handles the two audit endpoints in a server of your own. It reads the body itself, and passes other paths to `next`. */
export function auditHandler(
  agent: AuditAgent,
): (request: IncomingMessage, response: ServerResponse, next?: () => void) => Promise<void> {
  watchRequests();
  return async (request, response, next) => {
    const send = (status: number, body: object): void => {
      const text = JSON.stringify(body);
      response.writeHead(status, { 'content-type': 'application/json' }).end(text);
    };
    const route = `${request.method} ${request.url?.split('?')[0]}`;
    if (route === 'GET /audit/health') return send(200, { status: 'ok' });
    if (route !== 'POST /audit/solve') return next ? next() : send(404, { error: 'no such route' });
    const disconnected = new AbortController();
    response.on('close', () => response.writableEnded || disconnected.abort());
    try {
      send(200, await solve(agent, { ...(await readTask(request)), signal: disconnected.signal }));
    } catch (error) {
      send(400, { error: (error as Error).message });
    }
  };
}

/** Serves an agent to the auditor, on port 8080 or `PORT`. */
export async function serveAudit(
  agent: AuditAgent,
  { port = Number(process.env.PORT || 8080), host = '0.0.0.0' }: { port?: number; host?: string } = {},
): Promise<Server> {
  const server = createServer(auditHandler(agent));
  await once(server.listen(port, host), 'listening');
  return server;
}
