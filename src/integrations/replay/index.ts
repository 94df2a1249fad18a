// Runs recorded transcripts through the guard, and drafts a policy from them.

export { PolicyDraft } from './draft-policy.ts';
export { splitTranscripts } from './parse-transcript.ts';
export { type Replay, replay } from './replay.ts';
export { replayPage, type TracedReplay } from './replay-page.ts';
export { listedToolSchema, toolListIn } from './tool-list.ts';
