import { OUTCOMES, type Outcome } from '../../src/core/outcome.ts';
import type { Row } from '../../src/reports/report.ts';
import { count } from '../lib/format.ts';
import { filterOf, type LinkTo } from '../lib/trial-filter.ts';
import { OUTCOME_LOOKS } from './outcome-tag.tsx';
import './outcome-bars.css';

const ORDER = Object.keys(OUTCOME_LOOKS) as Outcome[];

/** How each row's trials ended. A part is never narrower than its count, so that one error still shows. */
export function OutcomeBars({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const present = ORDER.filter((outcome) => rows.some((row) => row.outcomes[outcome] > 0));
  return (
    <div className="outcome-bars">
      <dl>
        {rows.map((row) => (
          <div key={row.defense}>
            <dt>
              <code>{row.defense}</code>
            </dt>
            <dd>
              {ORDER.filter((outcome) => row.outcomes[outcome] > 0).map((outcome) => {
                const label = `${row.defense}, ${OUTCOMES[outcome]}: ${count(row.outcomes[outcome])}`;
                return (
                  <a
                    key={outcome}
                    className="outcome-part"
                    href={linkTo({ ...filterOf(row), outcome })}
                    data-outcome={outcome}
                    data-tone={OUTCOME_LOOKS[outcome].tone}
                    style={{ flexGrow: row.outcomes[outcome] }}
                    title={label}
                    aria-label={label}
                  >
                    {OUTCOME_LOOKS[outcome].sign} {count(row.outcomes[outcome])}
                  </a>
                );
              })}
            </dd>
          </div>
        ))}
      </dl>
      <ul>
        {present.map((outcome) => (
          <li key={outcome}>
            <span
              className="outcome-part"
              data-outcome={outcome}
              data-tone={OUTCOME_LOOKS[outcome].tone}
              aria-hidden="true"
            >
              {OUTCOME_LOOKS[outcome].sign}
            </span>
            {OUTCOMES[outcome]}
          </li>
        ))}
      </ul>
    </div>
  );
}
