import type { ReactNode } from 'react';
import { UntrustedText } from './untrusted-text.tsx';
import './facts.css';

/** Named values, in a line or `stacked`. Those that are null or undefined are left out, and text may be hostile. */
export function Facts({ of, stacked }: { of: Record<string, ReactNode>; stacked?: boolean }) {
  return (
    <dl className={stacked ? 'facts facts-stacked' : 'facts'}>
      {Object.entries(of).flatMap(([name, value]) =>
        value === null || value === undefined ? (
          []
        ) : (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{typeof value === 'string' ? <UntrustedText text={value} /> : value}</dd>
          </div>
        ),
      )}
    </dl>
  );
}
