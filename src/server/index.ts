// The HTTP API and the console, with a subfolder of routes for each part.

export { createApp, createPublicApp } from './app.ts';
export type { LocalAudit } from './audit/agents.ts';
export { BackgroundRuns } from './bench/background-runs.ts';
export { RunReader } from './bench/run-reader.ts';
export type { RunView } from './bench/runs.ts';
export type { ConsoleInfo } from './console.ts';
export type { StoredDecision } from './guard/records.ts';
export { type Listening, listenOn } from './listen.ts';
export { browserUrl, consoleLink } from './pass.ts';
export { MainProcess } from './workers/main-process.ts';
export { MAX_STEP_SIZES } from './workers/protocol.ts';
export { startWatchdog } from './workers/watchdog.ts';
export { WorkerPool } from './workers/worker-pool.ts';
