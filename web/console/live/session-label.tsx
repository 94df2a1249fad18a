import type { StoredDecision } from '../../../src/server/index.ts';
import { abbreviate, escapeInvisible } from '../../../src/util/index.ts';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { queryOf } from '../../lib/query.ts';
import { useApi } from '../shell/api.ts';
import { POLL_INTERVAL_MS } from './use-approvals.ts';

type Labelled = Pick<NonNullable<StoredDecision['session']>, 'name' | 'workspace'>;

/** Says who works where, such as "codex in work/shop". The last folder alone may be only a worktree's number. */
export function SessionLabel({ name = '', workspace = '' }: Labelled) {
  const project = workspace.split(/[/\\]/).filter(Boolean).slice(-2).join('/') || workspace;
  const parts = [
    abbreviate(name, 30),
    project && `in ${project.length > 40 ? '…' : ''}${project.slice(-40)}`,
  ];
  return (
    <span title={escapeInvisible(workspace) || undefined}>
      <UntrustedText text={parts.filter(Boolean).join(' ')} />
    </span>
  );
}

/** A session may be stored a moment after its approval. The line keeps its room, so that no button moves. */
export function SessionLine({ sessionId }: { sessionId: string }) {
  const { data } = useApi<{ decisions: StoredDecision[] }>(`/decisions${queryOf({ sessionId, limit: 1 })}`, {
    every: untilFound,
  });
  const session = data?.decisions[0]?.session;
  return <p className="muted">{session ? <SessionLabel {...session} /> : '\u00a0'}</p>;
}

function untilFound(latest: { decisions: unknown[] } | undefined): number {
  return latest?.decisions.length ? 0 : POLL_INTERVAL_MS;
}
