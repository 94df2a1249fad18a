// Reads the logs that coding agents keep of their sessions.

export { claudeCodeLog } from './claude-code/format.ts';
export { codexLog } from './codex/format.ts';
export { copilotLog } from './copilot/format.ts';
export { withoutKnownTexts } from './cut-texts.ts';
export { findHistory, HISTORY_CLIENTS, type HistoryClient } from './find-history.ts';
export { geminiLog } from './gemini/format.ts';
export { logOfRecords, mayBeginLog, openLogFile, readAllRecords } from './log-files.ts';
export type { LogItem, SessionLogFormat } from './log-format.ts';
export { readLogLines } from './log-lines.ts';
export {
  isUniqueCallId,
  type LoggedSession,
  type ReportProblem,
  readLoggedSession,
  withSubagentLogs,
} from './logged-session.ts';
