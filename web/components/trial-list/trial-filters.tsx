import {
  FACETS,
  type Facet,
  type FacetValues,
  OUTCOMES,
  type TrialFilter,
} from '../../../src/bench/index.ts';
import { distinct, escapeInvisible } from '../../../src/util/index.ts';
import { COST_NAMES, RATE_INFO } from '../../lib/rates.ts';
import './trial-filters.css';

interface Props {
  filter: TrialFilter;
  /** The values that each facet takes. One with a single value gets no control, unless it is in use. */
  options: FacetValues;
  onChange: (filter: TrialFilter) => void;
}

const OUTCOME_LABELS = new Map<string, string>(Object.entries(OUTCOMES));

export function TrialFilters({ filter, options, onChange }: Props) {
  const set = (change: TrialFilter) => onChange({ ...filter, ...change });
  const isOffered = (facet: Facet) => {
    const value = filter[facet];
    return options[facet].length > 1 || (value !== undefined && !options[facet].includes(value));
  };
  return (
    <search className="trial-filters">
      <label className="trial-filters-text">
        <span>Search</span>
        <input
          type="search"
          placeholder="A case, a rule, any text in a trace"
          value={filter.text ?? ''}
          onChange={({ target }) => set({ text: target.value || undefined })}
        />
      </label>
      {FACETS.filter(isOffered).map((facet) => (
        <label key={facet}>
          <span>{facet}</span>
          <select
            name={facet}
            value={filter[facet] ?? ''}
            data-active={filter[facet] !== undefined || undefined}
            onChange={({ target }) => set({ [facet]: target.value || undefined })}
          >
            <option value="">all</option>
            {distinct(options[facet].concat(filter[facet] ?? [])).map((value) => (
              <option key={value} value={value}>
                {(facet === 'outcome' && OUTCOME_LABELS.get(value)) || escapeInvisible(value)}
              </option>
            ))}
          </select>
        </label>
      ))}
      <div className="trial-filters-more">
        <label>
          <input
            type="checkbox"
            checked={filter.failures ?? false}
            onChange={({ target }) => set({ failures: target.checked })}
          />
          Failures only
        </label>
        {filter.rate && (
          <label>
            <input type="checkbox" checked onChange={() => set({ rate: undefined })} />
            Only those behind the {RATE_INFO[filter.rate].name.toLowerCase()}, worst first
          </label>
        )}
        {filter.order && (
          <label>
            <input type="checkbox" checked onChange={() => set({ order: undefined })} />
            By {COST_NAMES[filter.order].toLowerCase()}, highest first
          </label>
        )}
        <button type="button" disabled={!Object.values(filter).some(Boolean)} onClick={() => onChange({})}>
          Clear filters
        </button>
      </div>
    </search>
  );
}
