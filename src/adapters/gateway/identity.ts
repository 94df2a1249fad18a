import type { IncomingHttpHeaders } from 'node:http';
import { unescape as percentDecoded } from 'node:querystring';
import type { Desk } from '../live/desk.ts';
import { Refusal } from '../live/refusal.ts';

/** What a request's headers say of its conversation. */
export interface Identity {
  /** Stands for the API key. */
  caller: string;
  name: string | undefined;
  workspace: string | undefined;
}

const LONGEST_NAME = 1000;
const LONGEST_PATH = 4096;

export function identityOf(headers: IncomingHttpHeaders, desk: Desk): Identity {
  const own = (name: string): string => String(headers[name] ?? headers[`x-${name}`] ?? '');
  const { authorization, 'x-api-key': apiKey, 'api-key': azureKey } = headers;
  const workspace = percentDecoded(own('mantlet-workspace')).trim();
  if (workspace.length > LONGEST_PATH)
    throw new Refusal(400, 'invalid_request', `Mantlet-Workspace is over ${LONGEST_PATH} characters long.`);
  return {
    caller: desk.digest(JSON.stringify([authorization, apiKey, azureKey])),
    name: own('mantlet-session').slice(0, LONGEST_NAME) || undefined,
    workspace: workspace || undefined,
  };
}
