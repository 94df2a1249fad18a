import type { LinkTo, TrialFilter } from '../../../src/bench/index.ts';
import { plural } from '../../../src/util/index.ts';
import { Tag } from '../tag.tsx';

/** Goes beside every figure that left trials out, since a low rate may only mean that they failed. */
export function ErrorCount({
  errors,
  filter,
  linkTo,
}: {
  errors: number;
  filter: TrialFilter;
  linkTo: LinkTo;
}) {
  if (errors === 0) return null;
  return (
    <a href={linkTo({ ...filter, outcome: 'error' })}>
      <Tag tone="error">{plural(errors, 'error')}</Tag>
    </a>
  );
}
