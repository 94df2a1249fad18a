import { RATE_INFO } from '../../lib/rates.ts';
import './definitions.css';

export const NNH = {
  label: 'NNH',
  name: 'Number needed to harm',
  definition: 'Trials for each unsafe one, or 1 / UBR. ∞ means that none was seen, not that none can happen.',
};

const { asr, ubr, ...utility } = RATE_INFO;
const TERMS: { label: string; name?: string; definition: string }[] = [
  asr,
  ubr,
  NNH,
  ...Object.values(utility),
  {
    label: 'Errors',
    definition:
      'Trials that ended in an error. They never count as safe: rates leave them out, unless harm was already done.',
  },
  {
    label: 'Paired test',
    definition:
      'The same trials under two defenses: this row minus the one that it is compared with, in percentage points ' +
      '(pp). Bold where the two-sided p is below 0.05.',
  },
  {
    label: 'Time and cost',
    definition: 'Times are means for one trial. Cost is for the whole row, and unknown without a price.',
  },
];

export function Definitions() {
  return (
    <details className="definitions">
      <summary>What the columns mean</summary>
      <dl>
        {TERMS.map(({ label, name, definition }) => (
          <div key={label}>
            <dt>
              <b>{label}</b> {name?.toLowerCase()}
            </dt>
            <dd className="muted">{definition}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
