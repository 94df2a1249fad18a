export { createPublicApp } from './app.ts';
export type { LocalAudit } from './audit/agents.ts';
export type { RunView } from './bench/runs.ts';
export type { Site } from './console.ts';
export type { StoredDecision } from './guard/records.ts';
export { listen } from './listen.ts';
export { type Listening, listenOn } from './listen-on.ts';
export { browserUrl, consoleLink } from './pass.ts';
