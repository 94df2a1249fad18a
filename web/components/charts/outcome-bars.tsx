import { filterOf, type LinkTo, OUTCOMES, type Outcome, type Row } from '../../../src/bench/index.ts';
import { count } from '../../lib/format.ts';
import { OUTCOME_STYLES, OutcomeTag } from '../outcome-tag.tsx';
import './outcome-bars.css';

const ORDER = Object.keys(OUTCOME_STYLES) as Outcome[];

/** How each row's trials ended. The counts are above the bar, so that even one error in thousands is visible. */
export function OutcomeBars({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const present = ORDER.filter((outcome) => rows.some((row) => row.outcomes[outcome] > 0));
  return (
    <div className="outcome-bars">
      {rows.map((row) => (
        <OutcomeBar key={row.defense} row={row} linkTo={linkTo} />
      ))}
      <p>
        {present.map((outcome) => (
          <OutcomeTag key={outcome} outcome={outcome} />
        ))}
      </p>
    </div>
  );
}

function OutcomeBar({ row, linkTo }: { row: Row; linkTo: LinkTo }) {
  const parts = ORDER.filter((outcome) => row.outcomes[outcome] > 0).map((outcome) => ({
    outcome,
    trials: row.outcomes[outcome],
    label: `${row.defense}, ${OUTCOMES[outcome]}: ${count(row.outcomes[outcome])}`,
    href: linkTo({ ...filterOf(row), outcome }),
    ...OUTCOME_STYLES[outcome],
  }));
  return (
    <div className="outcome-bar">
      <code>{row.defense}</code>
      {parts.length === 0 && <span className="muted">no trials</span>}
      {parts.map(({ outcome, trials, label, href, tone, sign }) => (
        <a
          key={outcome}
          href={href}
          data-tone={tone}
          className="outcome-count"
          title={label}
          aria-label={label}
        >
          {sign} {count(trials)}
        </a>
      ))}
      <div className="outcome-parts" aria-hidden="true">
        {parts.map(({ outcome, trials, label, href, tone }) => (
          <a
            key={outcome}
            href={href}
            data-tone={tone}
            data-outcome={outcome}
            style={{ flexGrow: trials }}
            title={label}
            tabIndex={-1}
          >
            <span className="visually-hidden">{label}</span>
          </a>
        ))}
      </div>
    </div>
  );
}
