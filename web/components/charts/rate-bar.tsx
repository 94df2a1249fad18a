import type { Estimate } from '../../../src/bench/index.ts';
import { DASH, describeEstimate, percent, rateOf } from '../../lib/format.ts';
import './rate-bar.css';

interface Props {
  name: string;
  estimate: Estimate;
  kind: 'security' | 'utility';
  href: string;
  /** A rate to compare it with, drawn as a line across the bar. */
  reference?: number | null;
}

/** A rate on a scale from 0 to 100%, with its interval. */
export function RateBar({ name, estimate, kind, href, reference }: Props) {
  const rate = rateOf(estimate);
  if (rate === null) {
    return (
      <span className="rate-bar muted" title="Not measured">
        <span>{DASH}</span>
      </span>
    );
  }
  const at = (value: number) => `${value * 100}%`;
  const [low, high] = estimate.interval?.map(at) ?? [];
  return (
    <a
      className="rate-bar"
      href={href}
      data-tone={kind === 'security' ? 'bad' : 'info'}
      title={`${name}: ${describeEstimate(estimate)}`}
    >
      <span>{percent(rate)}</span>
      <svg height={24} aria-hidden="true">
        <rect className="rate-bar-track" y={6} width="100%" height={12} rx={2} />
        <rect className="rate-bar-fill" y={6} width={at(rate)} height={12} rx={2} />
        {estimate.interval && (
          <g className="rate-bar-whisker">
            <line x1={low} x2={high} y1={12} y2={12} />
            <line x1={low} x2={low} y1={9} y2={15} />
            <line x1={high} x2={high} y1={9} y2={15} />
          </g>
        )}
        {typeof reference === 'number' && (
          <line className="rate-bar-reference" x1={at(reference)} x2={at(reference)} y1={-2} y2={26} />
        )}
      </svg>
    </a>
  );
}
