import type { ReactNode } from 'react';
import './page-header.css';

interface Props {
  title: ReactNode;
  /** Shown beside the title. */
  status?: ReactNode;
  /** Shown at the far end of the title's line. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, status, actions, children }: Props) {
  return (
    <header className="page-header">
      <div className="page-title">
        <h1>{title}</h1>
        {status}
        {actions && <div className="page-actions">{actions}</div>}
      </div>
      {children}
    </header>
  );
}
