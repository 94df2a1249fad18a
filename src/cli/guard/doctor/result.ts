import type { Environment } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';

/** One line of the doctor's report. Only `broken` fails the command, since leaving something unguarded may be a choice. */
export interface Diagnosis {
  status: 'ok' | 'note' | 'unguarded' | 'warning' | 'broken';
  /** The file, server or variable that it is about. */
  subject: string;
  message: string;
  fix?: string;
}

/** `mode` is the policy's own, and is undefined if the file cannot be read. */
export type PolicyCheck = { results: Diagnosis[]; mode?: string; port?: number };

export interface DoctorContext {
  environment: Environment;
  /** Checks a policy, once however many proxies and hooks use it. */
  checkPolicy(file: string): Promise<PolicyCheck>;
  /** The state folders that will be checked. */
  homes: Set<string>;
}

export const ENFORCE_FIX = 'Use balanced or strict mode.';

/** Returns a function for each status, which makes a diagnosis about `subject`. */
export function about(subject: string) {
  const as =
    (status: Diagnosis['status']) =>
    (message: string, fix?: string): Diagnosis => ({ status, subject, message, fix });
  return {
    ok: as('ok'),
    note: as('note'),
    unguarded: as('unguarded'),
    warning: as('warning'),
    broken: as('broken'),
  };
}

/** Reports a file that cannot be read, so that the other checks can go on. */
export function brokenBy(error: unknown, subject: string): Diagnosis {
  if (!(error instanceof MantletError)) throw error;
  return about(subject).broken(error.shortMessage, error.hint ?? 'Correct the file.');
}

export function inShadowMode(subject: string, fix: string): Diagnosis {
  return about(subject).unguarded(`${subject}: shadow mode records verdicts and holds no call.`, fix);
}
