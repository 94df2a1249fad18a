import type { IncomingMessage } from 'node:http';
import { unescape as percentDecoded } from 'node:querystring';
import type { SessionService } from '../../../sessions/index.ts';
import { HttpError } from '../../../util/http/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { AgentSession } from '../coding-agents/all-agents.ts';
import { sessionNameIn } from '../session-name.ts';

export type RequestIdentity = ReturnType<typeof identifyRequest>;

const KEY_HEADERS = 'authorization x-api-key api-key x-goog-api-key openai-organization openai-project';
const MAX_PATH_LENGTH = 4096;

/** Reads what a request says about who sent it and which conversation it belongs to. */
export function identifyRequest(
  client: IncomingMessage,
  body: JsonNode,
  service: SessionService,
  agentSession: AgentSession | undefined,
) {
  const { headers, url = '' } = client;
  const header = (name: string): string => String(headers[name] ?? headers[`x-${name}`] ?? '');
  const workspace = percentDecoded(header('mantlet-workspace')).trim();
  const tooLong = `Mantlet-Workspace is over ${MAX_PATH_LENGTH} characters long.`;
  if (workspace.length > MAX_PATH_LENGTH) throw new HttpError(400, 'invalid_request', tooLong);
  const query = new URLSearchParams(url.split('?')[1]);
  const keys = [
    ...KEY_HEADERS.split(' ').map((name) => headers[name]),
    query.get('key') ?? query.get('api-key'),
  ];
  // Stored digests were made from the first three keys alone, so the rest count only when given.
  const givenKeys = keys.slice(0, Math.max(3, keys.findLastIndex(Boolean) + 1));
  const account = agentSession?.agent.accountOf(headers, body);
  return {
    // A digest of the API key, or of the account if its token changes.
    caller: service.digest(JSON.stringify(account ? { account } : givenKeys)),
    // OpenAI's and Anthropic's fields for the application's end user.
    endUser: [body.user, body.safety_identifier, recordOrEmpty(body.metadata).user_id],
    name: sessionNameIn(headers),
    workspace: workspace || undefined,
  };
}
