import { Component, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Notice } from '../../components/notice.tsx';
import { useApprovals } from '../live/use-approvals.ts';
import { useInternalLinks } from './address.ts';
import { NotFound } from './not-found.tsx';
import { setPass } from './pass.ts';
import { PolicyNotice } from './policy-notice.tsx';
import { RefusalNotice } from './refusal-notice.tsx';
import { serverInfo } from './server-info.ts';
import './frame.css';

const AGENTS = { name: 'Agents', href: '/agents', covers: /^\/(?:agent|audits)/ };
const SECTIONS = [
  { name: 'Runs', href: '/runs', covers: /^\/runs/ },
  { name: 'Compare', href: '/compare', covers: /^\/compare/ },
  { name: 'Live guard', href: '/live', covers: /^\/(?:live|sessions)/ },
  { name: 'Proposals', href: '/proposals', covers: /^\/proposals/ },
  { name: 'Replay', href: '/replay', covers: /^\/replay/ },
  AGENTS,
];

const PAGE_PATHS = new RegExp(serverInfo.pagePaths);

function PendingCount() {
  const total = useApprovals().data?.total;
  return total ? (
    <span className="frame-count">
      {total}
      <span className="visually-hidden"> waiting</span>
    </span>
  ) : null;
}

/** An error in one page must not break the others, or a held call could not be answered. */
class ErrorBoundary extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate({ path }: { path: string }) {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <div className="failure" role="alert">
        <Notice tone="error" title="This page could not be shown" lines={[error.message]} />
      </div>
    );
  }
}

export function Frame({ isSignedIn, children }: { isSignedIn: boolean; children: ReactNode }) {
  const [path] = useLocation();
  useInternalLinks();
  return (
    <>
      <header className="frame-bar">
        <a className="frame-skip" href="#main">
          Skip to the content
        </a>
        <a className="frame-brand" href="/">
          <img src="/console.svg" alt="" width={22} height={22} /> Mantlet
        </a>
        <nav aria-label="Main">
          {(serverInfo.isPublic ? [AGENTS] : isSignedIn ? SECTIONS : []).map(({ name, href, covers }) => (
            <a key={href} href={href} aria-current={covers.test(path) ? 'page' : undefined}>
              {name} {href === '/live' && <PendingCount />}
            </a>
          ))}
        </nav>
        {serverInfo.isPublic && <span className="muted">Public, read-only</span>}
        {isSignedIn && (
          <button type="button" onClick={() => setPass(null)}>
            Sign out
          </button>
        )}
      </header>
      <main id="main" tabIndex={-1}>
        {isSignedIn && <RefusalNotice />}
        {isSignedIn && <PolicyNotice />}
        <ErrorBoundary path={path}>{PAGE_PATHS.test(path) ? children : <NotFound />}</ErrorBoundary>
      </main>
    </>
  );
}
