export { draftPolicy, emptySurvey, surveyTools, surveyTranscript } from './draft-policy.ts';
export { parseTranscript, splitTranscripts } from './parse-transcript.ts';
export { type Replay, replay } from './replay.ts';
export { replayPage, type TracedReplay } from './replay-page.ts';
export { listedToolSchema, toolListIn } from './tool-list.ts';
