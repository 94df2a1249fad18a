import type { ApprovalScope, Decision } from '../../guard/index.ts';
import type { Channel } from '../session-header.ts';
import type { Ruling } from '../trace.ts';

export const APPROVAL_STATES = ['pending', 'approved', 'refused', 'used', 'expired'] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

export interface HeldCall {
  kind: 'call';
  sessionId: string;
  channel: Channel;
  tool: string;
  args: unknown;
  decision: Ruling;
}

/** What a person is asked to approve. */
export type ApprovalRequest = HeldCall | { kind: 'tool-change'; server: string; tool: string; diff: string };

/** What an agent may know of an approval. Times are in milliseconds since 1970. */
type ApprovalStatus = {
  id: string;
  state: ApprovalState;
  expiresAt: number;
  /** It can no longer be answered. A refusal still holds until it expires, and any other state is `expired`. */
  hasSessionEnded?: boolean;
};

/** With `forSession`, it covers the same operation and target until the session ends, and is never used up. */
export type Approval = ApprovalRequest &
  ApprovalStatus & { askedAt: number; answeredAt?: number; forSession?: boolean };

/** What a request is bound to. A new request belongs to the last of `subjects`. */
export interface ApprovalBinding {
  digest: string;
  subjects: readonly string[];
  /** For a call, with a digest in place of its operations. */
  scope?: ApprovalScope;
  /** The open session that it ends with. A gateway's unnamed conversation has none: each request continues it. */
  openSessionId?: string;
}

/** A decision, with the approval that was requested if its verdict is `ask`. */
export type LiveDecision = Decision & { approval?: ApprovalStatus };

export const approvalStatus = ({ id, state, expiresAt, hasSessionEnded }: Approval): ApprovalStatus => ({
  id,
  state,
  expiresAt,
  ...(hasSessionEnded && { hasSessionEnded }),
});
