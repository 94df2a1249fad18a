// Runs recorded transcripts through the guard, and drafts a policy from them.

export { PolicyDraft } from './draft-policy.ts';
export { transcriptOfLog } from './log-transcript.ts';
export { splitTranscripts } from './parse-transcript.ts';
export { type Replay, type ReplayInput, replay } from './replay.ts';
export { type HistorySummary, type HoldCause, replayHistory } from './replay-history.ts';
export { replayPage, type TracedReplay } from './replay-page.ts';
export type { FlaggedInHistory, HeldInHistory, PlaceInHistory } from './replay-session-log.ts';
export { hasMessages, listedToolSchema, type ToolList, toolListIn } from './tool-list.ts';
