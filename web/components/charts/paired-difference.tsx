import type { PairedTest } from '../../../src/bench/index.ts';
import { plural } from '../../../src/util/index.ts';
import { DASH, points, pValue } from '../../lib/format.ts';

const SIGNIFICANT = 0.05;

/** A difference is bold only where chance is an unlikely explanation. */
export function PairedDifference({ test }: { test: PairedTest | null | undefined }) {
  if (!test) return <span className="muted">{DASH}</span>;
  const size = points(test.difference);
  return (
    <span title={`Over ${plural(test.pairs, 'pair')} of trials`}>
      {test.p < SIGNIFICANT ? <b>{size}</b> : size} <small>{pValue(test.p)}</small>
    </span>
  );
}
