import {
  type CheckOutcome,
  type Comparison,
  changesTable,
  type Gate,
  type GateCheck,
  sidesLine,
  valueAndLimit,
} from '../../../src/gate/index.ts';
import { Section } from '../../components/section.tsx';
import { Tag, type Tone } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { words } from '../../lib/format.ts';
import { queryOf } from '../../lib/query.ts';
import { usePaging, useQuery } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { EvidenceSection } from './evidence-section.tsx';
import { PairList, PairTraces, pairId } from './pairs.tsx';

/** Worst first. */
const TONES: Record<CheckOutcome, Tone> = {
  fail: 'bad',
  inconclusive: 'error',
  warn: 'warn',
  pass: 'good',
  not_evaluated: 'plain',
};
const HEADLINES: Record<Gate['verdict'], string> = {
  fail: 'The gate fails',
  inconclusive: 'The gate is inconclusive',
  warn: 'The gate passes, with a warning',
  pass: 'The gate passes',
};

const rankOf = ({ outcome }: GateCheck): number => Object.keys(TONES).indexOf(outcome);

function Checks({ checks }: { checks: GateCheck[] }) {
  return (
    <div className="checks card">
      <table>
        <thead>
          <tr>
            <th scope="col">Check</th>
            <th scope="col">Measured, and its threshold</th>
            <th scope="col">Outcome</th>
          </tr>
        </thead>
        <tbody>
          {checks
            .toSorted((a, b) => rankOf(a) - rankOf(b))
            .map((check) => (
              <tr key={check.name}>
                <th scope="row">
                  <span title={check.name}>{words(check.name)}</span>
                  {check.outcome !== 'pass' && check.outcome !== 'not_evaluated' && (
                    <p className="muted">
                      <UntrustedText text={check.message} />
                    </p>
                  )}
                </th>
                <td>{valueAndLimit(check)}</td>
                <td>
                  <Tag tone={TONES[check.outcome]}>{words(check.outcome)}</Tag>
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}

function Changes({ comparison }: { comparison: Comparison }) {
  const { header, rows } = changesTable(comparison);
  if (rows.length === 0) return null;
  return (
    <div className="checks card">
      <table>
        <thead>
          <tr>
            {header.map((name) => (
              <th key={name} scope="col">
                {name || 'Figure'}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {cells.map((cell, index) => (
                <td key={header[index + 1]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function GateView({
  gate,
  candidate,
  baseline,
}: {
  gate: Gate;
  candidate: string;
  baseline?: string;
}) {
  const query = useQuery();
  const { window, pager } = usePaging(8);
  const kind = query.get('class') || undefined;
  const pairs = useApi<Comparison>(
    path`/runs/${candidate}/comparison-report` + queryOf({ baseline, class: kind, ...window }),
    { keep: true },
  );
  return (
    <Loaded query={pairs}>
      {(comparison) => {
        const open =
          comparison.pairs.find((pair) => pairId(pair) === query.get('pair')) ?? comparison.pairs[0];
        return (
          <>
            <div className="verdict" data-tone={TONES[gate.verdict]}>
              <h2>{HEADLINES[gate.verdict]}</h2>
              <p>
                <UntrustedText text={`${sidesLine(comparison)} Thresholds: ${gate.policy_name}.`} />
              </p>
            </div>
            <div className="halves">
              <div>
                <Section id="pairs" title="Pairs" about="The same case on both sides, regressions first.">
                  <PairList comparison={comparison} kind={kind} open={open} pager={pager} />
                  <Changes comparison={comparison} />
                </Section>
                <EvidenceSection route={path`/runs/${candidate}/evidence` + queryOf({ baseline })} />
              </div>
              <Section
                id="checks"
                title="Checks"
                about={
                  <>
                    To change the thresholds, use <code>serve --thresholds</code>.
                  </>
                }
              >
                <Checks checks={gate.checks} />
              </Section>
            </div>
            {open && <PairTraces pair={open} />}
          </>
        );
      }}
    </Loaded>
  );
}
