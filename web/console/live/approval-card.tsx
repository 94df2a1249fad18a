import { mutate } from 'swr';
import type { Approval } from '../../../src/sessions/index.ts';
import { escapeInvisible, isRecord, type JsonObject } from '../../../src/util/index.ts';
import { Tag, type Tone } from '../../components/tag.tsx';
import { ExceptionView } from '../../components/trace/exception-view.tsx';
import { RulingView } from '../../components/trace/ruling-view.tsx';
import { ToolArguments } from '../../components/trace/tool-arguments.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { path, post, useApi } from '../shell/api.ts';
import { ActionError } from '../shell/loaded.tsx';
import { useAction } from '../shell/use-action.ts';
import { SessionLine } from './session-label.tsx';
import { APPROVALS_ROUTE, CHANNEL_NAMES, POLL_INTERVAL_MS } from './use-approvals.ts';

const STATES: Record<Approval['state'], [Tone, meaning: string]> = {
  pending: ['warn', ''],
  approved: ['good', 'It runs once, when it is tried again.'],
  refused: ['bad', 'It stays held.'],
  used: ['plain', 'The approval has been used.'],
  expired: ['plain', 'It can no longer be answered.'],
};

function meaningOf({ kind, state, forSession }: Approval): string {
  if (state === 'approved' && kind === 'tool-change') return 'The new definition is accepted.';
  if (state === 'approved' && forSession) return 'The same operation and target run until the session ends.';
  return STATES[state][1];
}

function Diff({ text }: { text: string }) {
  return (
    <pre className="diff">
      {[...text.matchAll(/[^\n]*\n?/g)].map(({ 0: line, index }) => (
        <span key={index} data-tone={{ '+': 'good', '-': 'bad' }[line[0] ?? '']}>
          <UntrustedText text={line} />
        </span>
      ))}
    </pre>
  );
}

/** Once `approval` is no longer listed as pending, the card polls for its state. */
export function ApprovalCard({ approval, isListed }: { approval: Approval; isListed: boolean }) {
  const route = path`/approvals/${approval.id}`;
  const polled = useApi<Approval>(isListed ? null : route, { every: 5 * POLL_INTERVAL_MS });
  const action = useAction();
  const { state, forSession = false } = (!isListed && polled.data) || approval;
  const answer = (verb: string) =>
    action.run(async () => {
      await post(`${route}/${verb}`);
      await Promise.all([mutate(APPROVALS_ROUTE), polled.mutate()]);
    });
  const isOpen = state !== 'used' && state !== 'expired';
  const meaning = meaningOf({ ...approval, state, forSession });

  return (
    <article
      className="approval card stack"
      data-tone={STATES[state][0]}
      aria-label={`Held: ${escapeInvisible(approval.tool)}`}
    >
      <header className="row">
        <h3>
          <code>
            <UntrustedText text={approval.tool} />
          </code>
        </h3>
        <Tag tone={STATES[state][0]}>{state === 'pending' ? 'waiting' : state}</Tag>
        <span className="muted">
          {approval.kind === 'call' ? (
            `through the ${CHANNEL_NAMES[approval.channel]}`
          ) : (
            <>
              changed on <UntrustedText text={approval.server} />
            </>
          )}
          , <When time={approval.askedAt} withSeconds />
        </span>
        {approval.kind === 'call' && (
          <a href={path`/sessions/${approval.sessionId}?approval=${approval.id}`}>See it in its session</a>
        )}
      </header>
      {approval.kind === 'call' && approval.channel === 'hook' && (
        <SessionLine sessionId={approval.sessionId} />
      )}
      {approval.kind === 'call' ? (
        <>
          <ToolArguments
            isUnfolded
            args={
              isRecord(approval.args) ? (approval.args as JsonObject) : JSON.stringify(approval.args ?? {})
            }
          />
          <RulingView ruling={approval.decision} />
        </>
      ) : (
        <Diff text={approval.diff} />
      )}
      <div className="row">
        <button
          type="button"
          className="primary"
          disabled={!isOpen}
          aria-pressed={state === 'refused'}
          onClick={() => answer('refuse')}
        >
          Refuse
        </button>
        <button
          type="button"
          disabled={!isOpen}
          aria-pressed={state === 'approved' && !forSession}
          onClick={() => answer('approve')}
        >
          {approval.kind === 'call' ? 'Approve once' : 'Accept the change'}
        </button>
        {approval.kind === 'call' && (
          <button
            type="button"
            disabled={!isOpen}
            aria-pressed={state === 'approved' && forSession}
            onClick={() => answer('approve-for-session')}
          >
            Approve for the session
          </button>
        )}
        <span className="approval-meaning muted" role="status">
          {meaning}
        </span>
      </div>
      <ActionError action={action} title="It was not answered" />
      {approval.kind === 'call' && <ExceptionView ruling={approval.decision} />}
    </article>
  );
}
