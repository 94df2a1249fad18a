import type { Approval } from '../../../src/sessions/index.ts';
import { type Query, useApi } from '../shell/api.ts';

/** The proxy is another process, and only the store knows what it has asked. */
export const LIVE_PACE = 1000;

export const CHANNEL_NAMES = { api: 'API', gateway: 'gateway', mcp: 'MCP proxy' };

export const APPROVALS = '/approvals?limit=20';

export function useApprovals(): Query<{ approvals: Approval[]; total: number }> {
  return useApi(APPROVALS, { every: LIVE_PACE });
}
