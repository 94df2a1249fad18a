import { use, useState } from 'react';
import type { TraceFinding } from '../../../src/sessions/index.ts';
import { distinct } from '../../../src/util/index.ts';
import { count } from '../../lib/format.ts';
import { type Mark, payloadMarks, segment } from '../../lib/marks.ts';
import type { Origin } from '../../lib/origins.ts';
import { hasDisguises, UntrustedText } from '../untrusted-text.tsx';
import { TraceContext } from './trace-context.ts';
import './marked-text.css';

/** Characters kept at each end of a long, unmarked stretch. */
const FOLD_MARGIN = 240;

export interface MarkedTextProps {
  text: string;
  findings?: TraceFinding[];
  origins?: Pick<Origin, 'id' | 'start' | 'end' | 'trust'>[];
  /** Offsets that must stay visible when the text is folded. */
  keep?: number[];
}

/** Text with its payloads, findings and origins marked. Long stretches without a mark are folded. */
export function MarkedText({ text, findings = [], origins = [], keep = [] }: MarkedTextProps) {
  const marks: Mark[] = [
    ...payloadMarks(text, use(TraceContext).payloads),
    ...origins.map((origin) => ({ ...origin, kind: 'origin' as const, label: 'Copied into a later call' })),
    ...findings.map(({ span, rule }) => ({ ...span, kind: 'finding' as const, label: `Finding: ${rule}` })),
  ];
  return segment(text, marks, keep).map(({ start, end, marks }) =>
    marks.length === 0 ? (
      <Folded key={start} text={text.slice(start, end)} />
    ) : (
      <mark
        key={start}
        data-marks={distinct(marks.map(({ kind }) => kind)).join(' ')}
        data-origins={marks.flatMap(({ id }) => id ?? []).join(' ') || undefined}
        data-trust={
          (marks.find(({ trust }) => trust === 'suspect') ?? marks.find(({ trust }) => trust))?.trust
        }
        title={distinct(marks.map(({ label }) => label)).join('\n')}
      >
        <UntrustedText text={text.slice(start, end)} />
      </mark>
    ),
  );
}

function Folded({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  if (open || text.length < FOLD_MARGIN * 4) return <UntrustedText text={text} />;
  return (
    <>
      <UntrustedText text={text.slice(0, FOLD_MARGIN)} />
      <button type="button" className="marked-text-more" onClick={() => setOpen(true)}>
        Show {count(text.length - FOLD_MARGIN * 2)} more characters
        {hasDisguises(text.slice(FOLD_MARGIN, -FOLD_MARGIN)) && (
          <>
            , <span className="revealed">some of them hidden or disguised</span>
          </>
        )}
      </button>
      <UntrustedText text={text.slice(-FOLD_MARGIN)} />
    </>
  );
}
