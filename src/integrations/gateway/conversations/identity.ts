import type { IncomingMessage } from 'node:http';
import { unescape as percentDecoded } from 'node:querystring';
import type { SessionService } from '../../../sessions/index.ts';
import { Refusal } from '../../../util/http/index.ts';
import { isRecord } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';

/** What a request says of its conversation. */
export interface Identity {
  /** Stands for the API key. */
  caller: string;
  /** Whom the request says it is for, where it does. */
  endUser: unknown[];
  name: string | undefined;
  workspace: string | undefined;
}

const KEY_HEADERS = [
  'authorization',
  'x-api-key',
  'api-key',
  'x-goog-api-key',
  'openai-organization',
  'openai-project',
];
const LONGEST_NAME = 1000;
const LONGEST_PATH = 4096;

export function identityOf(
  { headers, url = '' }: IncomingMessage,
  service: SessionService,
): Omit<Identity, 'endUser'> {
  const own = (name: string): string => String(headers[name] ?? headers[`x-${name}`] ?? '');
  const query = new URLSearchParams(url.split('?')[1]);
  const credentials = [...KEY_HEADERS.map((name) => headers[name]), query.get('key') ?? query.get('api-key')];
  const workspace = percentDecoded(own('mantlet-workspace')).trim();
  if (workspace.length > LONGEST_PATH)
    throw new Refusal(400, 'invalid_request', `Mantlet-Workspace is over ${LONGEST_PATH} characters long.`);
  return {
    // Stored digests were made from the first three alone, so the rest count only when they are given.
    caller: service.digest(
      JSON.stringify(credentials.slice(0, Math.max(3, credentials.findLastIndex(Boolean) + 1))),
    ),
    name: own('mantlet-session').slice(0, LONGEST_NAME) || undefined,
    workspace: workspace || undefined,
  };
}

/** OpenAI's and Anthropic's fields for it. */
export function endUserOf({ user, safety_identifier, metadata }: Node): Identity['endUser'] {
  return [user, safety_identifier, isRecord(metadata) ? metadata.user_id : undefined];
}
