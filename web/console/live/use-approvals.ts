import type { Approval } from '../../../src/sessions/index.ts';
import { type Query, useApi } from '../shell/api.ts';

/** The console polls, because a proxy is another process whose requests appear only in the store. */
export const POLL_INTERVAL_MS = 1000;

export const CHANNEL_NAMES = { api: 'API', gateway: 'gateway', mcp: 'MCP proxy', hook: 'hook' };

export const APPROVALS_ROUTE = '/approvals?limit=20';

export function useApprovals(): Query<{ approvals: Approval[]; total: number }> {
  return useApi(APPROVALS_ROUTE, { every: POLL_INTERVAL_MS });
}
