import type { ReactNode } from 'react';
import type { Tone } from './tag.tsx';
import './trace-step.css';

interface Props {
  title: ReactNode;
  /** Small print, such as the agent's name or a time. Empty entries are left out. */
  notes?: (string | false | undefined)[];
  tone?: Tone;
  children?: ReactNode;
}

/** One stop on a timeline. */
export function TraceStep({ title, notes = [], tone = 'plain', children }: Props) {
  return (
    <li className="trace-step" data-tone={tone}>
      <div className="trace-step-head">
        <span>{title}</span>
        <small>{notes.filter(Boolean).join(' · ')}</small>
      </div>
      {children}
    </li>
  );
}
