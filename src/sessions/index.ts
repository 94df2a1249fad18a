export {
  APPROVAL_STATES,
  type Approval,
  Approvals,
  approvalStatus,
  cannotAnswerError,
  type LiveDecision,
} from './approvals.ts';
export { HELD_NOTICE, hasHeldNotice, logLine, wayForward } from './held-notice.ts';
export { eventToJson } from './journal/event-json.ts';
export { exportTranscript } from './journal/export-transcript.ts';
export { JournalStore } from './journal/journal-store.ts';
export { deleteSessions, type Retention } from './journal/retention.ts';
export { LinkGate } from './link-filter.ts';
export { LiveSession, type SessionChange } from './live-session.ts';
export { type InTurn, OpenSessions, type Replica } from './open-sessions.ts';
export {
  callEvent,
  contextEvent,
  copyArguments,
  type RecordedEvent,
  textEvent,
  toolsEvent,
  toRuling,
  toTrace,
} from './recorded-events.ts';
export { createSessionCache, type SessionLimits } from './session-cache.ts';
export { CHANNELS, newHeading, type SessionHeading, type SessionRecord } from './session-header.ts';
export { markOfName, openSessionService, type SessionService } from './session-service.ts';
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
