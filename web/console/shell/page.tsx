import { type ReactNode, useEffect } from 'react';
import { escapeInvisible } from '../../../src/util/index.ts';
import { UntrustedText } from '../../components/untrusted-text.tsx';

interface Props {
  /** The title of the browser's tab. */
  title: string;
  /** The pages that lead here. */
  trail?: [name: string, href: string][];
  children: ReactNode;
}

export function Page({ title, trail, children }: Props) {
  useEffect(() => {
    document.title = `${escapeInvisible(title)} · Mantlet`;
  }, [title]);
  return (
    <div className="page">
      {trail && (
        <nav className="trail" aria-label="Breadcrumbs">
          {trail.map(([name, href]) => (
            <a key={href} href={href}>
              <UntrustedText text={name} />
            </a>
          ))}
        </nav>
      )}
      {children}
    </div>
  );
}
