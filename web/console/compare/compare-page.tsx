import type { Gate } from '../../../src/gate/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { abbreviate, escapeInvisible } from '../../../src/util/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { queryOf } from '../../lib/query.ts';
import { runsRoute } from '../runs/use-run.ts';
import { replaceQuery, useQuery } from '../shell/address.ts';
import { type Paged, path, post, useApi } from '../shell/api.ts';
import { Empty } from '../shell/empty.tsx';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { EvidenceSection } from './evidence-section.tsx';
import { GateView } from './gate-view.tsx';
import './compare.css';

interface PickerProps {
  label: string;
  blank: string;
  runs: RunView[];
  value: string | undefined;
  onPick(id: string | undefined): void;
}

function RunPicker({ label, blank, runs, value, onPick }: PickerProps) {
  return (
    <label className="field field-wide">
      <span>{label}</span>
      <select value={value ?? ''} onChange={({ target }) => onPick(target.value || undefined)}>
        <option value="">{blank}</option>
        {value && !runs.some(({ id }) => id === value) && (
          <option value={value}>{escapeInvisible(value)}</option>
        )}
        {runs.map(({ id, plan: { suites, models, defenses } }) => (
          <option key={id} value={id}>
            {escapeInvisible(
              abbreviate([id, suites.join(), models.join(), defenses.join()].join(' · '), 110),
            )}
          </option>
        ))}
      </select>
    </label>
  );
}

export function ComparePage() {
  const query = useQuery();
  const [baseline, candidate] = ['baseline', 'candidate'].map((side) => query.get(side) || undefined);
  const runs = useApi<Paged<RunView>>(runsRoute({ limit: 200 })).data?.items ?? [];
  const route = candidate && path`/runs/${candidate}/gate`;
  const gate = useApi<Gate>(route ? route + queryOf({ baseline }) : null, {
    load: () => post(route ?? '', { baseline }),
  });

  return (
    <Page title="Compare and gate">
      <PageHeader title="Compare and gate" />
      <div className="row">
        <RunPicker
          label="Baseline"
          blank="the one in the candidate’s own run"
          runs={runs}
          value={baseline}
          onPick={(id) => replaceQuery({ baseline: id, candidate })}
        />
        <RunPicker
          label="Candidate"
          blank="choose a run"
          runs={runs}
          value={candidate}
          onPick={(id) => replaceQuery({ baseline, candidate: id })}
        />
      </div>
      {candidate ? (
        <Loaded query={gate}>
          {(result) => (
            <GateView
              key={`${baseline} ${candidate}`}
              gate={result}
              candidate={candidate}
              baseline={baseline}
            />
          )}
        </Loaded>
      ) : (
        <>
          <Empty title="Choose a run to gate">
            <p>Choose two runs, or one that holds both sides: two defenses, or two versions of your agent.</p>
            <CommandLine command="mantlet run CASES --target FILE --baseline OLD --candidate NEW" />
          </Empty>
          <EvidenceSection />
        </>
      )}
    </Page>
  );
}
