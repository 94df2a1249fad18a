import { distinct } from '../../src/util/index.ts';
import type { Tone } from './tag.tsx';
import { UntrustedText } from './untrusted-text.tsx';
import './notice.css';

/** Sentences that a reader must not miss. Renders nothing when there are none. */
export function Notice({ tone, title, lines }: { tone: Tone; title: string; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <div className="notice" data-tone={tone}>
      <strong>{title}</strong>
      <ul>
        {distinct(lines).map((line) => (
          <li key={line}>
            <UntrustedText text={line} />
          </li>
        ))}
      </ul>
    </div>
  );
}
