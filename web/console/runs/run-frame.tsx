import type { ReactNode } from 'react';
import { Redirect } from 'wouter';
import type { Report } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { RunHeader } from '../../components/run-header.tsx';
import { path, post } from '../shell/api.ts';
import { ActionError, Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { useAction } from '../shell/use-action.ts';
import { RunStatus } from './run-status.tsx';
import { useReport, useRun } from './use-run.ts';

interface Props {
  id: string;
  tab: 'Figures' | 'Trials';
  children(report: Report, run: RunView): ReactNode;
}

/** The header and tabs that a run's figures and its trials share. */
export function RunFrame({ id, tab, children }: Props) {
  const found = useRun(id);
  const summary = useReport(id, found.data);
  const cancel = useAction();
  if (found.data?.kind === 'audit') return <Redirect replace to={path`/audits/${found.data.id}`} />;

  function actionsOf(run: RunView) {
    if (run.finishedAt)
      return (
        <a className="button" href={path`/compare?candidate=${run.id}`}>
          Compare and gate
        </a>
      );
    const stop = async () => found.mutate(await post<RunView>(path`/runs/${run.id}/cancel`));
    return (
      run.cancellable && (
        <button type="button" aria-disabled={cancel.isBusy} onClick={() => cancel.run(stop)}>
          Cancel the run
        </button>
      )
    );
  }

  // The live status says this more accurately.
  const isOnlyUnfinished = (caveat: string) => caveat.startsWith('The run is still going');
  return (
    <Page title={`Run ${id}`} trail={[['Runs', '/runs']]}>
      <Loaded query={found}>
        {(run) => (
          <Loaded query={found.error ? { ...summary, error: undefined } : summary}>
            {(report) => (
              <>
                <RunHeader
                  title="Run"
                  report={
                    run.status === 'running'
                      ? { ...report, caveats: report.caveats.filter((caveat) => !isOnlyUnfinished(caveat)) }
                      : report
                  }
                  status={<RunStatus run={run} report={report} />}
                  actions={actionsOf(run)}
                />
                <ActionError action={cancel} title="It was not cancelled" />
                {run.status === 'interrupted' && <CommandLine command={`mantlet run --resume ${run.id}`} />}
                <nav className="tabs" aria-label="This run">
                  {Object.entries({
                    Figures: path`/runs/${run.id}`,
                    Trials: path`/runs/${run.id}/trials`,
                  }).map(([name, href]) => (
                    <a key={name} href={href} aria-current={name === tab ? 'page' : undefined}>
                      {name}
                    </a>
                  ))}
                </nav>
                {children(report, run)}
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
