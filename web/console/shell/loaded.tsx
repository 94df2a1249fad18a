import { type ReactNode, useEffect, useState } from 'react';
import { Notice } from '../../components/notice.tsx';
import { ApiError, type Query } from './api.ts';
import type { Action } from './use-action.ts';

const SLOW_AFTER_MS = 4000;

function Loading({ source }: { source: string }) {
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSlow, SLOW_AFTER_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div className="loading" role="status">
      {isSlow ? (
        <p className="muted">Still waiting for {source}.</p>
      ) : (
        <span className="visually-hidden">Loading</span>
      )}
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows a query's data, a loading indicator or its error. Earlier data stays visible below an error. */
export function Loaded<Value>({
  query,
  source = 'the server',
  children,
}: {
  query: Query<Value>;
  /** What a slow answer is waiting for. */
  source?: string;
  children(value: Value): ReactNode;
}) {
  const { data, error, mutate } = query;
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <>
      {error && (
        <div className="failure" role="alert">
          <Notice
            tone="bad"
            title={isMissing ? 'Not found' : data ? 'This may be out of date' : 'This could not be loaded'}
            lines={[error.message]}
          />
          {!isMissing && (
            <button type="button" onClick={() => mutate()}>
              Try again
            </button>
          )}
        </div>
      )}
      {data === undefined || isMissing ? !error && <Loading source={source} /> : children(data)}
    </>
  );
}

export function ActionError({ action, title }: { action: Action; title: string }) {
  return (
    action.problems.length > 0 && (
      <div role="alert">
        <Notice tone="bad" title={title} lines={action.problems} />
      </div>
    )
  );
}
