import type { ReportedTrial } from '../../../src/bench/index.ts';
import {
  CLASS_HEADINGS,
  type Comparison,
  type Pair,
  type PairClass,
  pairDetails,
  pairLabel,
} from '../../../src/gate/index.ts';
import { escapeInvisible, plural } from '../../../src/util/index.ts';
import { Pager } from '../../components/pager.tsx';
import { Section } from '../../components/section.tsx';
import { Tag, type Tone } from '../../components/tag.tsx';
import { TraceLegend } from '../../components/trace/trace-view.tsx';
import { TrialColumns } from '../../components/trial-view.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { count, words } from '../../lib/format.ts';
import { changeQuery, type usePaging } from '../shell/address.ts';
import { path, request, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';

const TONES: Record<PairClass, Tone> = {
  regression: 'bad',
  unconfirmed: 'error',
  infrastructure_error: 'error',
  incomplete_pair: 'error',
  incomparable_environment: 'warn',
  changed_inconclusive: 'warn',
  flaky: 'plain',
  fix: 'good',
  unchanged_fail: 'warn',
  unchanged_pass: 'plain',
};

export const pairId = ({ baseline, candidate }: Pair): string => (candidate ?? baseline)?.trial_id ?? '';

function show(pair: Pair): void {
  changeQuery({ pair: pairId(pair) });
  const traces = document.getElementById('traces');
  traces?.focus({ preventScroll: true });
  traces?.scrollIntoView();
}

interface Props {
  comparison: Comparison;
  /** The one class that is listed, if not all are. */
  kind: string | undefined;
  open: Pair | undefined;
  pager: ReturnType<typeof usePaging>['pager'];
}

export function PairList({ comparison: { summary, pairs }, kind, open, pager }: Props) {
  const classes = (Object.keys(TONES) as PairClass[]).filter(
    (pairClass) => summary[`${pairClass}_count`] > 0,
  );
  const total = kind ? summary[`${kind as PairClass}_count`] : summary.total_pairs;
  if (summary.total_pairs === 0)
    return <p className="empty card muted">These runs have no trial to compare.</p>;
  return (
    <>
      <div className="row">
        {classes.map((pairClass) => (
          <button
            key={pairClass}
            type="button"
            className="pair-class"
            data-tone={TONES[pairClass]}
            aria-pressed={pairClass === kind}
            onClick={() =>
              changeQuery({ class: pairClass !== kind && pairClass, page: undefined, pair: undefined })
            }
          >
            {CLASS_HEADINGS[pairClass]} <b>{count(summary[`${pairClass}_count`])}</b>
          </button>
        ))}
      </div>
      <ul className="picker card">
        {pairs.map((pair) => (
          <li key={pairId(pair)}>
            <button type="button" aria-current={pair === open} onClick={() => show(pair)}>
              <b>
                <UntrustedText text={pairLabel(pair)} />
              </b>
              <Tag tone={TONES[pair.class]}>{words(pair.class)}</Tag>
              {pair.reasons.length > 0 && (
                <span className="muted">
                  <UntrustedText
                    text={pairDetails({ ...pair, reasons: pair.reasons.slice(0, 3) }).join('; ')}
                  />
                </span>
              )}
            </button>
          </li>
        ))}
      </ul>
      {total > pager.size && (
        <Pager {...pager} total={total}>
          {plural(total, 'pair')}
        </Pager>
      )}
    </>
  );
}

async function sidesOf(pair: Pair) {
  const sides = (['baseline', 'candidate'] as const).map(async (role) => {
    const [run = '', position = ''] = pair[role]?.trial_id.split('/') ?? [];
    if (!run) return [];
    const found: ReportedTrial = await (await request(path`/runs/${run}/trials/${position}`)).json();
    return { ...found, title: `${role}: ${found.trial.version ?? found.trial.defense}` };
  });
  return (await Promise.all(sides)).flat();
}

export function PairTraces({ pair }: { pair: Pair }) {
  const sides = useApi(`pair ${pair.baseline?.trial_id} ${pair.candidate?.trial_id}`, {
    load: () => sidesOf(pair),
  });
  return (
    <Section id="traces" title={`Traces of ${escapeInvisible(pairLabel(pair))}`}>
      <TraceLegend />
      <Loaded query={sides}>{(trials) => <TrialColumns trials={trials} />}</Loaded>
    </Section>
  );
}
