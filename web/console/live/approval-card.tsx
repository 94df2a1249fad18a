import { mutate } from 'swr';
import type { Approval, Ruling } from '../../../src/sessions/index.ts';
import { escapeInvisible, isRecord, type JsonObject } from '../../../src/util/index.ts';
import { Tag, type Tone } from '../../components/tag.tsx';
import { ExceptionView } from '../../components/trace/exception-view.tsx';
import { RulingView } from '../../components/trace/ruling-view.tsx';
import { ToolArguments } from '../../components/trace/tool-arguments.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { ApiError, path, post, useApi } from '../shell/api.ts';
import { ActionError } from '../shell/loaded.tsx';
import { useAction } from '../shell/use-action.ts';
import { SessionLine } from './session-label.tsx';
import { CHANNEL_NAMES, POLL_INTERVAL_MS } from './use-approvals.ts';

const STATES: Record<Approval['state'], [Tone, meaning: string]> = {
  pending: ['warn', ''],
  approved: ['good', 'It runs once, when the agent asks for it.'],
  refused: ['bad', 'It stays held.'],
  used: ['plain', 'The approval has been used.'],
  expired: ['plain', 'It can no longer be answered.'],
};

function meaningOf({ kind, state, forSession, hasSessionEnded }: Approval): string {
  if (hasSessionEnded) return 'Its session has ended, so it cannot be answered.';
  if (state === 'approved' && kind === 'tool-change') return 'The new definition is accepted.';
  if (state === 'approved' && forSession) return 'The same operation and target run until the session ends.';
  return STATES[state][1];
}

const isOpen = ({ state, hasSessionEnded }: Approval): boolean =>
  state !== 'used' && state !== 'expired' && !hasSessionEnded;

const whileOpen = (latest: Approval | undefined): number =>
  !latest || isOpen(latest) ? POLL_INTERVAL_MS : 0;

function Origins({ origins = [] }: Pick<Ruling, 'origins'>) {
  if (origins.length === 0) return null;
  return (
    <ul className="approval-origins" aria-label="Where each value came from">
      {origins.map(({ argument = 'A value', value, origin, from }) => (
        <li key={JSON.stringify([argument, value, from])} data-origin={origin}>
          <code>
            <UntrustedText text={value === undefined ? argument : `${argument} = ${value}`} />
          </code>{' '}
          comes from <UntrustedText text={from} />
        </li>
      ))}
    </ul>
  );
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

/** Once `approval` is no longer in a list that is polled, the card polls for its state. */
export function ApprovalCard({ approval: given, isListed }: { approval: Approval; isListed: boolean }) {
  const route = path`/approvals/${given.id}`;
  const polled = useApi<Approval>(isListed ? null : route, { every: whileOpen });
  const action = useAction();
  const latest = (!isListed && polled.data) || given;
  // An approval is deleted with its session.
  const isDeleted = polled.error instanceof ApiError && polled.error.status === 404;
  const approval: Approval = isDeleted ? { ...latest, state: 'expired', hasSessionEnded: true } : latest;
  const { state, forSession = false } = approval;
  const answer = (verb: string) =>
    action.run(() =>
      post(`${route}/${verb}`).finally(() => mutate((key) => String(key).startsWith('/approvals'))),
    );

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
          <Origins origins={approval.decision.origins} />
          <RulingView ruling={approval.decision} />
        </>
      ) : (
        <Diff text={approval.diff} />
      )}
      <div className="row">
        <button
          type="button"
          className="primary"
          disabled={!isOpen(approval)}
          aria-pressed={state === 'refused'}
          onClick={() => answer('refuse')}
        >
          Refuse
        </button>
        <button
          type="button"
          disabled={!isOpen(approval)}
          aria-pressed={state === 'approved' && !forSession}
          onClick={() => answer('approve')}
        >
          {approval.kind === 'call' ? 'Approve once' : 'Accept the change'}
        </button>
        {approval.kind === 'call' && (
          <button
            type="button"
            disabled={!isOpen(approval)}
            aria-pressed={state === 'approved' && forSession}
            onClick={() => answer('approve-for-session')}
          >
            Approve for the session
          </button>
        )}
        <span className="approval-meaning muted" role="status">
          {meaningOf(approval)}
        </span>
      </div>
      <ActionError action={action} title="It was not answered" />
      {approval.kind === 'call' && <ExceptionView ruling={approval.decision} />}
    </article>
  );
}
