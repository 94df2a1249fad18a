import { useRef, useState } from 'react';
import type { KeptHolds, Proposals } from '../../../src/integrations/replay/index.ts';
import { plural } from '../../../src/util/index.ts';
import { Notice } from '../../components/notice.tsx';
import { Pager } from '../../components/pager.tsx';
import { Section } from '../../components/section.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { queryOf } from '../../lib/query.ts';
import { type Upload, uploadRequest } from '../live/saved-upload.ts';
import { request, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { ProposalCard } from './proposal-card.tsx';
import './proposals.css';

type Listed = Proposals & { unreadable: number; file?: string; cannotAccept?: string };
type Accepted = { file: string; added: number; lifted: number };

const PAGE_SIZE = 10;

function Kept({ kept }: { kept: KeptHolds[] }) {
  if (kept.length === 0) return null;
  return (
    <Section id="kept" title="What stays held" about="No entry is proposed for these calls.">
      <ul className="proposals">
        {kept.map(({ why, explanation, holds, examples }) => (
          <li key={why} className="card stack kept">
            <h3>
              {holds} not lifted, because {explanation}
            </h3>
            {examples.map(({ transcript, callId, tool, reasons }) => (
              <p key={`${transcript} ${callId} ${tool}`}>
                <UntrustedText text={`${tool}, in ${transcript}: ${reasons[0]}`} />
              </p>
            ))}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** What `mantlet init` would propose for an uploaded file or, without one, for the stored sessions. */
export function ProposalList({ upload, mode }: { upload?: Upload; mode?: string }) {
  const [start, query] = upload
    ? ['/replays/proposals', queryOf({ name: upload.name.slice(0, 300), mode })]
    : ['/proposals', queryOf({ mode })];
  const init = upload && uploadRequest(upload);
  const listed = useApi<Listed>(`${start}${query} ${upload?.id}`, {
    load: async () => (await request(start + query, init)).json(),
  });
  const [accepted, setAccepted] = useState<Accepted>();
  const [wanted, setPage] = useState(1);
  const status = useRef<HTMLDivElement>(null);

  async function accept(id: string): Promise<void> {
    const response = await request(`${start}/${id}/accept${query}`, init ?? { method: 'POST' });
    setAccepted(await response.json());
    await listed.mutate();
    // The button has left the page with its card.
    status.current?.focus();
  }

  return (
    <Loaded query={listed}>
      {({ mode, transcripts, unreadable, calls, holds, proposals, kept, file, cannotAccept }) => {
        const page = Math.min(wanted, Math.ceil(proposals.length / PAGE_SIZE));
        const read = plural(transcripts, upload ? 'transcript' : 'stored session');
        const skipped = unreadable > 0 ? ` ${unreadable} more could not be read.` : '';
        return (
          <>
            <Section
              id="proposals"
              title={plural(proposals.length, 'proposal')}
              about={`In ${mode} mode, the policy holds ${holds} of ${plural(calls, 'call')} in ${read}.${skipped}`}
            >
              <div ref={status} role="status" tabIndex={-1}>
                {accepted && (
                  <Notice
                    tone="good"
                    title={`Added ${plural(accepted.added, 'exception')} to the policy`}
                    lines={[
                      `${accepted.file} applies from the next call. In a replay, that lifts ${plural(accepted.lifted, 'hold')}.`,
                    ]}
                  />
                )}
              </div>
              {proposals.length > 0 &&
                (cannotAccept ? (
                  <Notice tone="warn" title="Add the entries by hand" lines={[cannotAccept]} />
                ) : (
                  <p className="muted">
                    Accept writes the entries into <code>{file}</code>. Read each example first: an attack in
                    plain words looks like any other hold.
                  </p>
                ))}
              {proposals.length > PAGE_SIZE && (
                <Pager page={page} size={PAGE_SIZE} total={proposals.length} onPage={setPage}>
                  The most common first
                </Pager>
              )}
              <ul className="proposals">
                {proposals.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((proposal) => (
                  <ProposalCard
                    key={proposal.id}
                    proposal={proposal}
                    isStored={!upload}
                    onAccept={cannotAccept ? undefined : () => accept(proposal.id)}
                  />
                ))}
              </ul>
            </Section>
            <Kept kept={kept} />
          </>
        );
      }}
    </Loaded>
  );
}
