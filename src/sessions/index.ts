export { unanswerable } from './answer.ts';
export { approvalsIn } from './approvals.ts';
export { HELD_NOTICE, hasHeldNotice } from './held-notice.ts';
export { exportTranscript } from './journal/export-transcript.ts';
export { journalIn } from './journal/journal-store.ts';
export { retentionIn } from './journal/retention.ts';
export { LinkGate } from './link-filter.ts';
export { type LiveDecision, LiveSession, type SessionChange } from './live-session.ts';
export { logLine, wayForward } from './notice.ts';
export { markOfName, openSessionService } from './open-session-service.ts';
export { type InTurn, newHeading, OpenSessions, type Replica } from './open-sessions.ts';
export { contentEntry, storable } from './recorded-events.ts';
export {
  APPROVAL_STATES,
  type Approval,
  type ApprovalRequests,
  type ApprovalState,
  CHANNELS,
  type Entry,
  type JournalStore,
  type RecordedDecision,
  type Retention,
  type SessionHeading,
  type SessionRecord,
  type SharedState,
} from './records.ts';
export { degradationBetween, rulingOf } from './ruling.ts';
export { createSessionCache, type SessionLimits } from './session-cache.ts';
export { SessionService } from './session-service.ts';
export { traceOf } from './session-trace.ts';
export {
  type EndReason,
  ERROR_CODES,
  type ErrorCode,
  type EventOf,
  eventsOf,
  type Filtered,
  type Note,
  type Ruling,
  type TraceEntry,
  type TraceEvent,
} from './trace.ts';
export { withoutClock } from './without-time.ts';
