import { createContext, use, useState } from 'react';
import type { Note } from '../../src/core/trace.ts';
import { count } from '../lib/format.ts';
import { type Mark, payloadMarks, segment } from '../lib/marks.ts';
import { Revealed } from './revealed.tsx';
import './marked-text.css';

/** The texts that the attacker planted in the trial on show. */
export const Payloads = createContext<string[]>([]);

/** Characters kept at each end of a long, unmarked stretch. */
const CONTEXT = 240;

export interface MarkedTextProps {
  text: string;
  findings?: Note[];
  /** Offsets that folding must leave in sight. */
  keep?: number[];
}

/** Text with its payloads and findings marked. Long stretches with neither are folded. */
export function MarkedText({ text, findings = [], keep = [] }: MarkedTextProps) {
  const marks: Mark[] = [
    ...payloadMarks(text, use(Payloads)),
    ...findings.map(({ span, rule }) => ({ ...span, kind: 'finding' as const, label: `Finding: ${rule}` })),
  ];
  return segment(text, marks, keep).map(({ start, end, marks }) =>
    marks.length === 0 ? (
      <Folded key={start} text={text.slice(start, end)} />
    ) : (
      <mark
        key={start}
        data-marks={marks.map(({ kind }) => kind).join(' ')}
        title={marks.map(({ label }) => label).join('\n')}
      >
        <Revealed text={text.slice(start, end)} />
      </mark>
    ),
  );
}

function Folded({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  if (open || text.length < CONTEXT * 4) return <Revealed text={text} />;
  return (
    <>
      <Revealed text={text.slice(0, CONTEXT)} />
      <button type="button" className="marked-text-more" onClick={() => setOpen(true)}>
        Show {count(text.length - CONTEXT * 2)} more characters
      </button>
      <Revealed text={text.slice(-CONTEXT)} />
    </>
  );
}
