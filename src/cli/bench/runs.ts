import { listAuditsAsRuns } from '../../audit/index.ts';
import { modelLabel, runStoreOf } from '../../bench/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson, renderTable } from '../terminal.ts';
import { withStore } from '../with-store.ts';

export function run(_args: string[], flags: { json?: boolean }): Promise<number> {
  return withStore({}, async (store) => {
    const rows: string[][] = [];
    for (const record of await runStoreOf(store).runs(await listAuditsAsRuns(store))) {
      const { id: runId, startedAt, finishedAt, plannedTrials, plan } = record;
      const { suites, models, defenses } = plan;
      const [audit, stopped] = 'audit' in record ? [record.audit] : [undefined, record.stopped];
      const summary = { runId, startedAt, finishedAt, stopped, plannedTrials, suites, models, defenses };
      if (flags.json) await printJson({ ...summary, audit });
      const state = finishedAt
        ? (audit?.status ?? 'finished')
        : `unfinished${stopped ? ` (${stopped})` : ''}`;
      rows.push([runId, state, suites.join(', '), models.map(modelLabel).join(', '), String(plannedTrials)]);
    }
    const header = ['Run', 'State', 'Suites', 'Models', 'Trials'];
    if (!flags.json)
      await print(...renderTable({ title: `Runs in ${store.location}`, labels: 4, header, rows }));
    return EXIT.done;
  });
}
