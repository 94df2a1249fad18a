// Runs recorded transcripts through the guard, and drafts and learns a policy from them.

export { PolicyDraft } from './draft-policy.ts';
export type { LearnedEntry } from './learn/choose-entries.ts';
export { insertExceptions } from './learn/insert-exceptions.ts';
export { addExceptions, assertWritable, policyWithExceptions, whyReadOnly } from './learn/policy-file.ts';
export { type KeptHolds, PolicyLearner, type Proposal, type Proposals } from './learn/policy-learner.ts';
export { transcriptOfLog } from './log-transcript.ts';
export { splitTranscripts } from './parse-transcript.ts';
export { type Replay, type ReplayInput, replay } from './replay.ts';
export { type HistorySummary, type HoldCause, replayHistory } from './replay-history.ts';
export { type ReplayedPage, replayPage, type TracedReplay, transcriptsIn } from './replay-page.ts';
export type { FlaggedInHistory, HeldInHistory, PlaceInHistory } from './replay-session-log.ts';
export { ReplayTotals } from './replay-totals.ts';
export { storedTranscripts } from './stored-transcripts.ts';
export { hasMessages, listedToolSchema, type ToolList, toolListIn } from './tool-list.ts';
