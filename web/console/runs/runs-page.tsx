import { SCRIPTED } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { abbreviate, plural } from '../../../src/util/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Tag } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { percent } from '../../lib/format.ts';
import { changeQuery, usePaging, useQuery } from '../shell/address.ts';
import { type Paged, path, useApi } from '../shell/api.ts';
import { Empty } from '../shell/empty.tsx';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { PagedTable } from '../shell/table.tsx';
import { RunStatus } from './run-status.tsx';
import { runsRoute, useReport } from './use-run.ts';
import './runs.css';

const MAX_ROWS = 3;
const CHOICES = {
  status: { running: 'running', completed: 'completed', interrupted: 'interrupted' },
  kind: { bench: 'the built-in agent', target: 'a target' },
};

function Status({ run }: { run: RunView }) {
  return <RunStatus run={run} report={useReport(run.id, run).data} />;
}

function Figures({ run }: { run: RunView }) {
  const rows = useReport(run.id, run).data?.rows ?? [];
  const { models, harnesses } = run.plan;
  const isAttacked = rows.some(({ asr }) => asr !== null);
  return (
    <div className="run-figures">
      {rows.slice(0, MAX_ROWS).map(({ model, harness, defense, role, asr, tcr, errors }) => (
        <div key={`${model} ${harness} ${defense}`}>
          <code>
            <UntrustedText
              text={abbreviate(
                [
                  role ?? (models.length > 1 && model),
                  harnesses.length > 1 && harness,
                  (!role || defense !== 'none') && defense,
                ]
                  .filter(Boolean)
                  .join(', '),
                32,
              )}
            />
          </code>
          <span>
            {isAttacked && (
              <>
                <span className="muted">ASR</span> {percent(asr)}
              </>
            )}
          </span>
          <span>
            <span className="muted">TCR</span> {percent(tcr)}{' '}
            {errors > 0 && <Tag tone="error">{plural(errors, 'error')}</Tag>}
          </span>
        </div>
      ))}
      {rows.length > MAX_ROWS && <small>and {rows.length - MAX_ROWS} more</small>}
    </div>
  );
}

const COLUMNS = {
  run: ({ id, startedAt }: RunView) => (
    <>
      <a href={path`/runs/${id}`}>
        <code>{id}</code>
      </a>
      <small>
        <When time={startedAt} />
      </small>
    </>
  ),
  setup: ({ plan, plannedTrials }: RunView) => (
    <>
      <UntrustedText text={abbreviate(plan.suites.join(', '), 40)} />{' '}
      <span className="muted">· {plural(plannedTrials, 'trial')}</span>
      <small>
        <UntrustedText
          text={abbreviate(
            plan.models.map((id) => (id === SCRIPTED ? 'scripted agent, not a model' : id)).join(', '),
            60,
          )}
        />
      </small>
    </>
  ),
  status: (run: RunView) => <Status run={run} />,
  results: (run: RunView) => <Figures run={run} />,
};

export function RunsPage() {
  const query = useQuery();
  const filter = {
    text: query.get('text') || undefined,
    status: query.get('status') || undefined,
    kind: query.get('kind') || undefined,
  };
  const { window, pager } = usePaging(20);
  const runs = useApi<Paged<RunView>>(runsRoute({ ...filter, ...window }), { every: 1000, keep: true });
  const isFiltered = Object.values(filter).some(Boolean);
  const set = (key: string, value: string) => changeQuery({ [key]: value || undefined, page: undefined });

  return (
    <Page title="Runs">
      <PageHeader
        title="Runs"
        actions={
          <a className="button primary" href="/runs/new">
            Start a run
          </a>
        }
      />
      {(isFiltered || runs.data?.total !== 0) && (
        <search className="row">
          <label className="field field-wide">
            <span>Search</span>
            <input
              type="search"
              placeholder="An id, a suite, a model or a defense"
              value={filter.text ?? ''}
              onChange={({ target }) => set('text', target.value)}
            />
          </label>
          {(['status', 'kind'] as const).map((key) => (
            <label key={key} className="field">
              <span>{key === 'kind' ? 'Agent' : 'Status'}</span>
              <select value={filter[key] ?? ''} onChange={({ target }) => set(key, target.value)}>
                <option value="">all</option>
                {Object.entries(CHOICES[key]).map(([value, label]) => (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ))}
              </select>
            </label>
          ))}
        </search>
      )}
      <Loaded query={runs}>
        {({ items, total }) =>
          total > 0 ? (
            <PagedTable
              pager={pager}
              total={total}
              noun="run"
              items={items}
              keyOf={({ id }) => id}
              columns={COLUMNS}
            />
          ) : isFiltered ? (
            <Empty title="No run matches">
              <a href="/runs">Clear the filters</a>
            </Empty>
          ) : (
            <Empty title="No run yet">
              <p>
                A run attacks an agent under each defense, and keeps every trace. Start one here, or in a
                terminal:
              </p>
              <CommandLine command="mantlet run" />
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
