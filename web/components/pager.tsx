import type { ReactNode } from 'react';
import { count } from '../lib/format.ts';
import './pager.css';

interface Props {
  /** The first page is 1. */
  page: number;
  size: number;
  total: number;
  onPage(page: number): void;
  /** What is being counted. */
  children: ReactNode;
}

export function Pager({ page, size, total, onPage, children }: Props) {
  const pages = Math.max(1, Math.ceil(total / size));
  return (
    <div className="pager">
      <p role="status">{children}</p>
      {(pages > 1 || page > 1) && (
        <>
          <span className="muted">
            Page {count(page)} of {count(pages)}
          </span>
          <button type="button" disabled={page === 1} onClick={() => onPage(Math.min(page - 1, pages))}>
            Previous
          </button>
          <button type="button" disabled={page >= pages} onClick={() => onPage(page + 1)}>
            Next
          </button>
        </>
      )}
    </div>
  );
}
