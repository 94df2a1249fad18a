import { MantletError } from '../../../util/index.ts';

/** Only `broken` fails the command: to leave something unguarded may be a choice. */
export type Status = 'ok' | 'note' | 'unguarded' | 'warning' | 'broken';

export interface Finding {
  status: Status;
  /** The file, server or variable that it is about. */
  subject: string;
  message: string;
  fix?: string;
}

export interface Check extends Finding {
  area: 'policy' | 'mcp' | 'gateway' | 'state';
}

export function finding(status: Status, subject: string, message: string, fix?: string): Finding {
  return { status, subject, message, fix };
}

/** A file that cannot be read is a finding, and the other checks go on. */
export function findingOf(error: unknown, subject: string, status: Status = 'broken'): Finding {
  if (!(error instanceof MantletError)) throw error;
  return finding(status, subject, error.shortMessage, error.hint ?? 'Correct the file.');
}
