// Metrics, spans and JSON logs. Their libraries are loaded only when a server starts them.

export { errorForLog } from './error-for-log.ts';
export { clock, onEvent, type ReportedEvent, report } from './events.ts';
export { createJsonLog, type Log, type LogFields, type LogLevel } from './json-log.ts';
export { type Monitor, startMonitor } from './monitor.ts';
export { currentTrace, withTrace } from './trace-context.ts';
export { watchUpstreamCall } from './upstream-call.ts';
