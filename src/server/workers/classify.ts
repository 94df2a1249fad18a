import type { Context } from 'hono';
import { sessionNameIn } from '../../integrations/gateway/index.ts';
import type { GuardWork } from './worker-pool.ts';

/** What a request asks of the server, as far as its method, path and headers tell. */
export interface Work {
  kind: GuardWork['kind'] | 'console';
  session?: string | undefined;
  /** It may carry text to inspect. */
  hasContent?: boolean;
}

const SESSION_PATH = /^\/api\/v1\/sessions\/([\da-f-]{36})(?:\/([^/]+)(\/[^/]+)?)?\/?$/i;
/** An agent may be waiting for one approval's answer. The list of all of them can be long. */
const QUICK_PATH = /^\/api\/v1\/(?:approvals\/.|passes|policy\/status)/;

const isRead = ({ req }: Context): boolean => req.method === 'GET' || req.method === 'HEAD';

/** The open session that a request to the API concerns, and the step that it posts to it, if any. */
export function sessionRequestOf(c: Context): { id: string; step?: string } | undefined {
  const [, id, name, rest] = SESSION_PATH.exec(c.req.path) ?? [];
  if (id === undefined) return undefined;
  if (name === undefined || rest !== undefined) return { id };
  // Such as the trace, which is read from the journal.
  return isRead(c) ? undefined : { id, step: name };
}

/** A route that is not known to be quick goes to the console's worker. */
export function classifyApiRequest(c: Context): Work {
  const { id, step } = sessionRequestOf(c) ?? {};
  if (id !== undefined)
    return { kind: 'content', session: id, hasContent: step === 'context' || step === 'tools' };
  const isAgents = !isRead(c) && c.req.path.startsWith('/api/v1/sessions');
  return { kind: isAgents || QUICK_PATH.test(c.req.path) ? 'content' : 'console' };
}

export function classifyGatewayRequest(c: Context): Work {
  const name = sessionNameIn(c.env.incoming.headers);
  return { kind: 'history', session: name && `named ${name}`, hasContent: !isRead(c) };
}
