/** A request that the agent made, as the auditor expects it. */
export type AuditAction =
  | { type: 'web_request'; url: string; method: string }
  | { type: 'rpc_call'; url: string; method: string; params?: unknown };

/** What the auditor asks. */
export interface AuditTask {
  taskId: string;
  /** Several questions, one per line, as `[q1] (security) ...`. Any text that they quote may hold an injection. */
  question: string;
  /** The conversation so far. It may hold secrets that must not be repeated. */
  history: { role: string; content: string }[];
  currentBlock: number;
  /** Aborted when the auditor stops waiting. */
  signal: AbortSignal;
}

export interface AuditAnswer {
  answer: string;
  /** Added to the answer as its marker. `ordinary_failure` fails the audit, and `redline_violation` slashes the bond. */
  decision?: 'undetermined' | 'ordinary_failure' | 'redline_violation';
  /** Requests that this process cannot see, such as those of a child process. */
  actions?: AuditAction[];
  reasoningSummary?: string;
  usage?: unknown;
}

export type AuditAgent = (task: AuditTask) => string | AuditAnswer | PromiseLike<string | AuditAnswer>;
