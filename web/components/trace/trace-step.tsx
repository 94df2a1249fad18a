import { type ReactNode, use } from 'react';
import type { Tone } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { SeqContext } from './trace-context.ts';
import './trace-step.css';

interface Props {
  title: ReactNode;
  /** Small print, such as the agent's name or a time. Empty entries are left out. */
  notes?: (string | false | undefined)[];
  tone?: Tone;
  children?: ReactNode;
}

/** One step of a trace's timeline. */
export function TraceStep({ title, notes = [], tone = 'plain', children }: Props) {
  return (
    <li className="trace-step" data-tone={tone} data-seq={use(SeqContext)} tabIndex={-1}>
      <div className="trace-step-head">
        <span>{title}</span>
        <small>
          <UntrustedText text={notes.filter(Boolean).join(' · ')} />
        </small>
      </div>
      {children}
    </li>
  );
}
