import type { IncomingHttpHeaders } from 'node:http';
import { findAgentSession } from './coding-agents/all-agents.ts';

const MAX_NAME_LENGTH = 1000;

/** The name that a request's headers give its conversation, if they give one. */
export function sessionNameIn(headers: IncomingHttpHeaders): string | undefined {
  const given = String(headers['mantlet-session'] ?? headers['x-mantlet-session'] ?? '');
  return given.slice(0, MAX_NAME_LENGTH) || findAgentSession(headers)?.name;
}
