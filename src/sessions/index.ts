// The stored sessions of the proxy, the gateway and the API, with their journal and approvals.

export { agentPromptsIn, findAgentPrompt } from './agent-prompts.ts';
export { APPROVAL_STATES, type Approval, approvalStatus, type LiveDecision } from './approvals/approval.ts';
export { Approvals } from './approvals/approvals.ts';
export { cannotAnswerError } from './approvals/errors.ts';
export {
  approveCommand,
  endUserNotice,
  HELD_NOTICE,
  hasHeldNotice,
  heldCallLogLine,
  howToAllow,
  type NoticeSettings,
  withNoticeMark,
} from './held-notice.ts';
export { eventToJson } from './journal/event-json.ts';
export { exportTranscript } from './journal/export-transcript.ts';
export { JournalStore } from './journal/journal-store.ts';
export { redactRuling } from './journal/redact-event.ts';
export { deleteSessions, type Retention } from './journal/retention.ts';
export { LinkFilter } from './link-filter.ts';
export { LiveSession, type SessionChange } from './live-session.ts';
export { OpenSessions, type SharedSession, type StepRunner } from './open-sessions.ts';
export { fileVersion, fixedPolicy, PolicyFile, type PolicySource } from './policy-source.ts';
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
export { CHANNELS, newSessionHeader, type SessionHeader, type SessionRecord } from './session-header.ts';
export { openSessionService, type SessionService, taintMarkerOfName } from './session-service.ts';
export {
  type EndReason,
  ERROR_CODES,
  type ErrorCode,
  eventsOf,
  type FilteredFields,
  type Ruling,
  type TraceEvent,
  type TraceEventBody,
  type TraceEventOf,
  type TraceFinding,
} from './trace.ts';
export { WebhookSender } from './webhooks/sender.ts';
export { takeWebhookTarget } from './webhooks/target.ts';
export { withoutCurrentTime } from './without-time.ts';
export { maxSizeOf, requireSmall, TooMuchWork } from './work-limits.ts';
