export type LogLevel = 'info' | 'warn' | 'error';
export type LogFields = Record<string, string | undefined>;
export type Log = (message: string, level: LogLevel, fields?: LogFields) => void;

/** Returns a log that gives `write` one line of JSON for each message. */
export async function createJsonLog(write: (line: string) => void): Promise<Log> {
  const { default: pino } = await import('pino');
  const logger = pino(
    {
      base: undefined,
      messageKey: 'message',
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write },
  );
  return (message, level, fields) => logger[level]({ ...fields, message });
}
