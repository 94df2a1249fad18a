// Reads the logs that coding agents keep of their sessions.

export { claudeCodeLog } from './claude-code/format.ts';
export { codexLog } from './codex/format.ts';
export { withoutKnownTexts } from './cut-texts.ts';
export type { LogItem, SessionLogFormat } from './log-format.ts';
export { readLogLines } from './log-lines.ts';
