import { modelLabel, runsIn } from '../../bench/index.ts';
import { EXIT } from '../exit-codes.ts';
import { renderTable } from '../table.ts';
import { print, printJson } from '../terminal.ts';
import { withStore } from '../with-store.ts';

export async function run(_args: string[], flags: { json?: boolean }): Promise<number> {
  const { runs, place } = await withStore({}, async (store) => ({
    runs: await runsIn(store).runs(),
    place: store.place,
  }));
  if (flags.json) {
    for (const { id, startedAt, finishedAt, stopped, plannedTrials, plan, audit } of runs) {
      const { suites, models, defenses } = plan;
      await printJson({
        runId: id,
        startedAt,
        finishedAt,
        stopped,
        plannedTrials,
        suites,
        models,
        defenses,
        audit,
      });
    }
    return EXIT.done;
  }
  const rows = runs.map(({ id, finishedAt, stopped, plannedTrials, plan, audit }) => [
    id,
    finishedAt ? (audit?.status ?? 'finished') : `unfinished${stopped ? ` (${stopped})` : ''}`,
    plan.suites.join(', '),
    plan.models.map(modelLabel).join(', '),
    String(plannedTrials),
  ]);
  await print(
    ...renderTable({
      title: `Runs in ${place}`,
      labels: 4,
      header: ['Run', 'State', 'Suites', 'Models', 'Trials'],
      rows,
    }),
  );
  return EXIT.done;
}
