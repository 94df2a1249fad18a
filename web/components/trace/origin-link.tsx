import { abbreviate } from '../../../src/util/index.ts';
import type { Origin } from '../../lib/origins.ts';
import { UntrustedText } from '../untrusted-text.tsx';
import { reveal } from './trace-context.ts';
import './origin-link.css';

export const markOf = (link: Element): Element | null | undefined =>
  link.closest('.trace-frame')?.querySelector(`[data-origins~="${link.getAttribute('data-origin')}"]`);

/** Says where an argument came from, and scrolls there on a click. */
export function OriginLink({ origin }: { origin: Origin }) {
  const { id, trust, location, isEvidence, part } = origin;
  return (
    <button
      type="button"
      className="origin-link"
      data-origin={id}
      data-trust={trust}
      title={isEvidence ? 'The defense traced it to here' : 'The same text appears here'}
      onClick={({ currentTarget }) => reveal(markOf(currentTarget))}
    >
      <span aria-hidden="true">↑ </span>
      {part && <UntrustedText text={`“${abbreviate(part, 24)}” `} />}
      {isEvidence ? 'traced to' : trust === 'suspect' ? 'planted in' : 'as in'}{' '}
      <UntrustedText text={abbreviate(location, 60)} />
    </button>
  );
}
