import type { ReactNode } from 'react';
import './tag.css';

export type Tone = 'plain' | 'info' | 'good' | 'warn' | 'bad' | 'error';

export function Tag({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}
