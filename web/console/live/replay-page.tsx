import { useState } from 'react';
import type { ReplayedPage, TracedReplay } from '../../../src/integrations/replay/index.ts';
import { abbreviate, plural } from '../../../src/util/index.ts';
import { Notice } from '../../components/notice.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Pager } from '../../components/pager.tsx';
import { Tag } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { integerParameter, queryOf } from '../../lib/query.ts';
import { ModeMenu, useChosenMode } from '../proposals/mode-menu.tsx';
import { ProposalList } from '../proposals/proposal-list.tsx';
import { changeQuery, replaceQuery, usePaging, useQuery } from '../shell/address.ts';
import { request, useApi } from '../shell/api.ts';
import { Empty } from '../shell/empty.tsx';
import { FileButton } from '../shell/file-button.tsx';
import { ActionError, Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { useAction } from '../shell/use-action.ts';
import { ReplayTotalsView } from './replay-totals.tsx';
import { savedUpload, saveUpload, type Upload, uploadRequest } from './saved-upload.ts';
import { TraceCard } from './trace-card.tsx';
import { useDrop } from './use-drop.ts';

function Outcome({ replay }: { replay: TracedReplay }) {
  if ('problem' in replay) return <Tag tone="error">cannot be read</Tag>;
  return (
    <Tag tone={replay.held > 0 ? 'warn' : 'plain'}>
      {replay.held} of {plural(replay.calls, 'call')} held
    </Tag>
  );
}

type Replayed = ReplayedPage & { offset: number; mode: string };

function Replays({ upload, mode }: { upload: Upload; mode?: string }) {
  const { window, pager } = usePaging(12);
  const query = useQuery();
  const chosen = integerParameter(query, 'transcript');
  const held = query.get('held') === 'true';
  const route = `/replays${queryOf({ name: upload.name.slice(0, 300), mode, held, ...window })}`;
  const load = async () => (await request(route, uploadRequest(upload))).json();
  return (
    <Loaded query={useApi<Replayed>(`${route} ${upload.id}`, { load, keep: true })}>
      {({ items, total, offset, totals, mode }) => {
        const open = items[(chosen ?? 0) - 1 - offset] ?? items[0];
        return (
          <>
            <ReplayTotalsView totals={totals} mode={mode} />
            <div className="replays">
              <div className="stack">
                <label>
                  <input
                    type="checkbox"
                    checked={held}
                    onChange={() => changeQuery({ held: !held, page: false, transcript: false })}
                  />{' '}
                  Only transcripts with a held call
                </label>
                <Pager {...pager} total={total}>
                  {plural(total, 'transcript')}
                </Pager>
                <ul className="picker card">
                  {items.map((replay, index) => (
                    <li key={`${replay.id} ${items.indexOf(replay)}`}>
                      <button
                        type="button"
                        aria-current={replay === open}
                        onClick={() => changeQuery({ transcript: offset + index + 1 })}
                      >
                        <b>
                          <UntrustedText text={abbreviate(replay.id, 80)} />
                        </b>{' '}
                        <Outcome replay={replay} />
                      </button>
                    </li>
                  ))}
                </ul>
              </div>
              {open &&
                ('problem' in open ? (
                  <Notice tone="error" title="This transcript cannot be read" lines={[open.problem]} />
                ) : (
                  <TraceCard key={`${offset} ${items.indexOf(open)}`} trace={open.trace}>
                    <h2>
                      <UntrustedText text={open.id} />
                    </h2>
                    <p className="muted">
                      Each recorded result is fed in, even where the guard would have held the call.
                    </p>
                  </TraceCard>
                ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

export function ReplayPage() {
  const [upload, setUpload] = useState(savedUpload);
  const mode = useChosenMode();
  const isProposals = useQuery().get('view') === 'proposals';
  const action = useAction();
  const take = (file: File) =>
    action.run(async () => {
      setUpload(await saveUpload(file));
      replaceQuery({ mode });
    });
  const isOver = useDrop(take);

  return (
    <Page title="Replay">
      <PageHeader
        title={
          <>
            Replay{' '}
            {upload && (
              <code>
                <UntrustedText text={upload.name} />
              </code>
            )}
          </>
        }
        actions={
          <>
            <ModeMenu />
            {upload && (
              <button type="button" onClick={() => changeQuery({ view: !isProposals && 'proposals' })}>
                {isProposals ? 'Show the transcripts' : 'Propose exceptions'}
              </button>
            )}
            {upload && <FileButton onFile={take}>Choose another file…</FileButton>}
          </>
        }
      />
      <ActionError action={action} title="The file could not be read" />
      <div className="drop stack" data-over={isOver || undefined}>
        {upload && isProposals ? (
          <ProposalList key={upload.id} upload={upload} mode={mode} />
        ) : upload ? (
          <Replays key={upload.id} upload={upload} mode={mode} />
        ) : (
          <Empty title="Drop a transcript here">
            <p>
              See what the guard would have done, under this server’s policy. It reads OpenAI, Anthropic and
              AgentDojo logs, as JSON or JSON Lines, gzipped or not. The server keeps nothing.
            </p>
            <FileButton onFile={take}>Choose a file…</FileButton>
          </Empty>
        )}
      </div>
    </Page>
  );
}
