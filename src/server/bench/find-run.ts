import { type ListedAudit, listAuditsAsRuns } from '../../audit/index.ts';
import { type Run, runsIn } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { MantletError, UnavailableError } from '../../util/index.ts';

export async function runOrAuditAt(store: Store, id: string): Promise<Run | ListedAudit> {
  try {
    return await runsIn(store).findRun(id, () => listAuditsAsRuns(store));
  } catch (error) {
    if (!(error instanceof MantletError) || error instanceof UnavailableError) throw error;
    throw new Refusal(404, 'run_not_found', error.shortMessage, 'GET /api/v1/runs lists them.');
  }
}

export async function runAt(store: Store, id: string): Promise<Run> {
  const found = await runOrAuditAt(store, id);
  if (!('audit' in found)) return found;
  const hint = `Its report is at GET /api/v1/audits/${found.id}.`;
  throw new Refusal(404, 'run_not_found', `${found.id} is an audit, not a bench run.`, hint);
}

/** The baseline's run comes first. */
export function runsAt(store: Store, id: string, baselineId?: string): Promise<Run[]> {
  return Promise.all([baselineId ?? [], id].flat().map((name) => runAt(store, name)));
}
