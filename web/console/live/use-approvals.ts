import type { Approval } from '../../../src/sessions/index.ts';
import { type Query, useApi } from '../shell/api.ts';

/** The console polls, because a proxy is another process whose requests appear only in the store. */
export const POLL_INTERVAL_MS = 1000;

export const CHANNEL_NAMES = { api: 'API', gateway: 'gateway', mcp: 'MCP proxy', hook: 'hook' };

export interface ApprovalPage {
  approvals: Approval[];
  total: number;
}

export function useApprovals(): Query<ApprovalPage> {
  return useApi('/approvals?limit=20', { every: POLL_INTERVAL_MS });
}
