import { type ListedAudit, listAuditsAsRuns } from '../../audit/index.ts';
import { type Run, runStoreOf } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { MantletError, UnavailableError } from '../../util/index.ts';

export async function requireRunOrAudit(store: Store, id: string): Promise<Run | ListedAudit> {
  try {
    return await runStoreOf(store).findRun(id, () => listAuditsAsRuns(store));
  } catch (error) {
    if (!(error instanceof MantletError) || error instanceof UnavailableError) throw error;
    throw new HttpError(404, 'run_not_found', error.shortMessage, 'GET /api/v1/runs lists them.');
  }
}

export async function requireRun(store: Store, id: string): Promise<Run> {
  const found = await requireRunOrAudit(store, id);
  if (!('audit' in found)) return found;
  const hint = `Its report is at GET /api/v1/audits/${found.id}.`;
  throw new HttpError(404, 'run_not_found', `${found.id} is an audit, not a bench run.`, hint);
}

/** The baseline's run comes first. */
export function requireRuns(store: Store, id: string, baselineId?: string): Promise<Run[]> {
  return Promise.all([baselineId ?? [], id].flat().map((name) => requireRun(store, name)));
}
