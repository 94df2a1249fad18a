import type { ReactNode } from 'react';
import './section.css';

interface Props {
  id: string;
  title: string;
  about?: ReactNode;
  children: ReactNode;
}

export function Section({ id, title, about, children }: Props) {
  return (
    <section id={id} className="section" aria-labelledby={`${id}-title`} tabIndex={-1}>
      <div>
        <h2 id={`${id}-title`}>{title}</h2>
        {about && <p className="muted">{about}</p>}
      </div>
      {children}
    </section>
  );
}
