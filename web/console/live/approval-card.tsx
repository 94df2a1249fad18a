import { mutate } from 'swr';
import type { Approval } from '../../../src/sessions/index.ts';
import { isRecord, type JsonObject, visible } from '../../../src/util/index.ts';
import { ExceptionView } from '../../components/exception-view.tsx';
import { Revealed } from '../../components/revealed.tsx';
import { RulingView } from '../../components/ruling-view.tsx';
import { Tag, type Tone } from '../../components/tag.tsx';
import { ToolArguments } from '../../components/tool-arguments.tsx';
import { When } from '../../components/when.tsx';
import { path, post, useApi } from '../shell/api.ts';
import { ActionProblem } from '../shell/loaded.tsx';
import { useAction } from '../shell/use-action.ts';
import { APPROVALS, CHANNEL_NAMES, LIVE_PACE } from './use-approvals.ts';

const STATES: Record<Approval['state'], [Tone, meaning: string]> = {
  pending: ['warn', ''],
  approved: ['good', 'It runs once, when it is tried again.'],
  refused: ['bad', 'It stays held.'],
  used: ['plain', 'The approval has been used.'],
  expired: ['plain', 'It can no longer be answered.'],
};

function Diff({ text }: { text: string }) {
  return (
    <pre className="diff">
      {[...text.matchAll(/[^\n]*\n?/g)].map(({ 0: line, index }) => (
        <span key={index} data-tone={{ '+': 'good', '-': 'bad' }[line[0] ?? '']}>
          <Revealed text={line} />
        </span>
      ))}
    </pre>
  );
}

/** Once `asked` is no longer listed as waiting, the card asks for itself what became of it. */
export function ApprovalCard({ asked, isListed }: { asked: Approval; isListed: boolean }) {
  const route = path`/approvals/${asked.id}`;
  const own = useApi<Approval>(isListed ? null : route, { every: 5 * LIVE_PACE });
  const action = useAction();
  const { state } = (!isListed && own.data) || asked;
  const answer = (word: string) =>
    action.run(async () => {
      await post(`${route}/${word}`);
      await Promise.all([mutate(APPROVALS), own.mutate()]);
    });
  const isOpen = state !== 'used' && state !== 'expired';
  const meaning =
    asked.kind === 'call' || state !== 'approved' ? STATES[state][1] : 'The new definition is accepted.';

  return (
    <article
      className="approval card stack"
      data-tone={STATES[state][0]}
      aria-label={`Held: ${visible(asked.tool)}`}
    >
      <header className="row">
        <h3>
          <code>
            <Revealed text={asked.tool} />
          </code>
        </h3>
        <Tag tone={STATES[state][0]}>{state === 'pending' ? 'waiting' : state}</Tag>
        <span className="muted">
          {asked.kind === 'call' ? (
            `through the ${CHANNEL_NAMES[asked.channel]}`
          ) : (
            <>
              changed on <Revealed text={asked.server} />
            </>
          )}
          , <When time={asked.askedAt} withSeconds />
        </span>
        {asked.kind === 'call' && (
          <a href={path`/sessions/${asked.sessionId}?approval=${asked.id}`}>See it in its session</a>
        )}
      </header>
      {asked.kind === 'call' ? (
        <>
          <ToolArguments
            isWhole
            args={isRecord(asked.args) ? (asked.args as JsonObject) : JSON.stringify(asked.args ?? {})}
          />
          <RulingView ruling={asked.decision} />
        </>
      ) : (
        <Diff text={asked.diff} />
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
          aria-pressed={state === 'approved'}
          onClick={() => answer('approve')}
        >
          {asked.kind === 'call' ? 'Approve once' : 'Accept the change'}
        </button>
        <span className="approval-meaning muted" role="status">
          {meaning}
        </span>
      </div>
      <ActionProblem action={action} title="It was not answered" />
      {asked.kind === 'call' && <ExceptionView ruling={asked.decision} />}
    </article>
  );
}
