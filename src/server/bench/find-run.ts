import { type Run, runsIn } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { MantletError, UnavailableError } from '../../util/index.ts';

export async function runAt(store: Store, id: string): Promise<Run> {
  return runsIn(store)
    .findRun(id)
    .catch((error) => {
      throw error instanceof MantletError && !(error instanceof UnavailableError)
        ? new Refusal(404, 'run_not_found', error.shortMessage, 'GET /api/v1/runs lists them.')
        : error;
    });
}

/** The baseline's first. */
export function runsAt(store: Store, id: string, baselineId?: string): Promise<Run[]> {
  return Promise.all([baselineId ?? [], id].flat().map((each) => runAt(store, each)));
}
