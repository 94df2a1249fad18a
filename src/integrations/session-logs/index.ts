// Reads the logs that coding agents keep of their sessions.

export { claudeCodeLog } from './claude-code.ts';
export { codexLog } from './codex.ts';
export { readLogRow, type SessionLogFormat } from './log-format.ts';
