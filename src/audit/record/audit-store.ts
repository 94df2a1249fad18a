import pkg from '../../../package.json' with { type: 'json' };
import type { Store } from '../../store/index.ts';
import type { AuditEvent } from './events.ts';
import type { AuditSummary } from './summary-schema.ts';

export interface StoredAudit {
  /** It has the form of a run's id, and is called `runId` in JSON output. */
  id: string;
  /** The version of Mantlet that stored it. */
  version: string;
  startedAt: string;
  finishedAt: string;
  summary: AuditSummary;
  trace: AuditEvent[];
}

/** Stored audits. An audit is written once, when it has ended, and never changes. */
export function auditsIn({ database }: Store) {
  return {
    async add(id: string, events: AuditEvent[]): Promise<StoredAudit> {
      // The verdict's code is slow to load, and a list of audits does not need it.
      const { reportOf } = await import('../verdict/report.ts');
      // The result is read back from JSON, so that a bundle built now equals one built from the store later.
      const traceJson = JSON.stringify(events);
      const trace: AuditEvent[] = JSON.parse(traceJson);
      const { agentName, status, score, scope, request, startedAt, finishedAt } = reportOf(trace);
      const summary = { agentName, status, score, scope, request: request ?? undefined };
      const record = { id, version: pkg.version, startedAt, finishedAt, summary };
      await database
        .insertInto('audits')
        .values({ id, started_at: startedAt, body: JSON.stringify(record), trace: traceJson })
        .execute();
      return { ...record, trace };
    },

    async get(id: string): Promise<StoredAudit | undefined> {
      const row = await database.selectFrom('audits').selectAll().where('id', '=', id).executeTakeFirst();
      return row && { ...JSON.parse(row.body), trace: JSON.parse(row.trace) };
    },

    /** Newest first. */
    async list(): Promise<Omit<StoredAudit, 'trace'>[]> {
      const rows = await database.selectFrom('audits').select('body').orderBy('started_at', 'desc').execute();
      return rows.map(({ body }) => JSON.parse(body));
    },
  };
}

const AS_PLAN = { suites: ['audit'], harnesses: ['own'], defenses: ['none'] };

/** `mantlet runs` and `GET /runs` list audits beside the bench's runs, with the same fields. */
export async function listAuditsAsRuns(store: Store) {
  return (await auditsIn(store).list()).map(({ summary, ...record }) => ({
    ...record,
    stopped: undefined,
    plannedTrials: 1,
    plan: { ...AS_PLAN, models: [summary.agentName ?? 'agent'] },
    audit: summary,
  }));
}
export type ListedAudit = Awaited<ReturnType<typeof listAuditsAsRuns>>[number];
