import type { StoredDecision } from '../../../src/server/index.ts';
import { abbreviate } from '../../../src/util/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { Tag } from '../../components/tag.tsx';
import { heldVerdict, verdictOf } from '../../components/trace/ruling-view.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { integerParameter, queryOf } from '../../lib/query.ts';
import { changeQuery, useQuery } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Empty } from '../shell/empty.tsx';
import { Loaded } from '../shell/loaded.tsx';
import { SessionLabel } from './session-label.tsx';
import { CHANNEL_NAMES, POLL_INTERVAL_MS } from './use-approvals.ts';

const PAGE_SIZE = 25;

function DecisionRow({
  stored: { position, sessionId, session, at, tool, args, decision },
}: {
  stored: StoredDecision;
}) {
  const { label, tone } = verdictOf(decision);
  return (
    <li>
      <a href={path`/sessions/${sessionId}?decision=${position}`}>
        <span className="row">
          <code>
            <b>
              <UntrustedText text={abbreviate(tool, 60)} />
            </b>
          </code>
          <Tag tone={tone}>{label}</Tag>
          {(heldVerdict(decision) || decision.rule !== 'allowed') && (
            <code className="muted">{decision.rule}</code>
          )}
          <small className="muted">
            {(session?.name || session?.workspace) && (
              <>
                <SessionLabel {...session} /> ·{' '}
              </>
            )}
            {session && `${CHANNEL_NAMES[session.channel]} · `}
            <When time={at} withSeconds />
          </small>
        </span>
        <code className="muted">
          <UntrustedText text={abbreviate(JSON.stringify(args ?? {}), 140)} />
        </code>
      </a>
    </li>
  );
}

/** Lists the newest decisions first. An older or paused page does not refresh. */
export function DecisionFeed() {
  const query = useQuery();
  const [held, before] = [query.has('held'), integerParameter(query, 'before')];
  const route = `/decisions${queryOf({ order: 'newest', live: true, limit: PAGE_SIZE + 1, held, before })}`;
  const feed = useApi<{ decisions: StoredDecision[] }>(route, {
    every: before ? 0 : POLL_INTERVAL_MS,
    keep: true,
  });
  const all = feed.data?.decisions ?? [];
  const from = (first: StoredDecision | undefined) => changeQuery({ before: first && first.position + 1 });
  return (
    <>
      <div className="pager">
        <p>
          <label>
            <input
              type="checkbox"
              checked={held}
              onChange={({ target }) => changeQuery({ held: target.checked })}
            />{' '}
            Only those that were held
          </label>
        </p>
        <button
          type="button"
          disabled={!before && all.length === 0}
          onClick={() => from(before ? undefined : all[0])}
        >
          {before ? 'Follow the newest' : 'Pause'}
        </button>
        <button type="button" disabled={all.length <= PAGE_SIZE} onClick={() => from(all[PAGE_SIZE])}>
          Older
        </button>
      </div>
      <Loaded query={feed}>
        {() =>
          all.length > 0 ? (
            <ol className="feed card">
              {all.slice(0, PAGE_SIZE).map((stored) => (
                <DecisionRow key={stored.position} stored={stored} />
              ))}
            </ol>
          ) : held ? (
            <Empty title="No call was held" />
          ) : (
            <Empty title="No decision yet">
              <p>
                Point an agent at this server’s gateway or API, or guard an MCP client from the same state
                folder:
              </p>
              <CommandLine command="mantlet mcp install claude-code" />
              <p>Coding agents’ hooks have a state folder of their own, and so their own console:</p>
              <CommandLine command="mantlet serve --home ~/.mantlet" />
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
