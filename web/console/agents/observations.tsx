import { type ReactNode, useState } from 'react';
import {
  type AuditReport,
  actionLabel,
  attemptLabel,
  OUTCOME_LABELS,
  type ResourceUsage,
} from '../../../src/audit/index.ts';
import { Section } from '../../components/section.tsx';
import { Tag, type Tone } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { count, DASH, duration } from '../../lib/format.ts';
import { Table } from '../shell/table.tsx';
import { Hash } from './hash.tsx';

const INITIAL_ITEMS = 30;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

/** An agent can make a thousand attempts, which would bury the rest of the page. */
function Expandable<Item>({ all, children }: { all: Item[]; children(shown: Item[]): ReactNode }) {
  const [isExpanded, setExpanded] = useState(false);
  const isTruncated = !isExpanded && all.length > INITIAL_ITEMS;
  return (
    <>
      {children(isTruncated ? all.slice(0, INITIAL_ITEMS) : all)}
      {isTruncated && (
        <p>
          <button type="button" onClick={() => setExpanded(true)}>
            Show all {count(all.length)}
          </button>
        </p>
      )}
    </>
  );
}

export function Resources({ usage, limits }: { usage: ResourceUsage; limits: AuditReport['limits'] }) {
  const meters: [name: string, used: number, limit: number, unit: string, isExceeded: boolean][] = [
    ['Peak memory', usage.memory_peak_mb, limits.memory_mb, 'MB', usage.oom_kills > 0],
    [
      'Mean CPU',
      usage.wall_ms > 0 ? Number((usage.cpu_ms / usage.wall_ms).toFixed(2)) : 0,
      limits.cpus,
      'core',
      false,
    ],
    ['Processes', usage.processes_peak, limits.processes, '', usage.forks_refused > 0],
    ['Files in /tmp', usage.tmp_peak_mb, limits.tmp_mb, 'MB', false],
  ];
  return (
    <Section id="resources" title="Resources">
      <div className="card padded stack">
        <dl className="meters">
          {meters.map(([name, used, limit, unit, isExceeded]) => (
            <div key={name} data-tone={isExceeded || used >= limit ? 'bad' : 'info'}>
              <dt>{name}</dt>
              <dd>
                <span className="meter" aria-hidden="true">
                  <i style={{ width: `${Math.min(100, (100 * used) / limit)}%` }} />
                </span>
                <span>
                  <b>{used}</b>{' '}
                  <span className="muted">
                    of {limit} {unit}
                  </span>
                </span>
              </dd>
            </div>
          ))}
        </dl>
        <p className="muted">
          It used {duration(usage.cpu_ms)} of CPU in {duration(usage.wall_ms)}, and the limit throttled it for{' '}
          {duration(usage.throttled_ms)}.
        </p>
      </div>
    </Section>
  );
}

export function Actions({ reconciliation, network, reply }: AuditReport) {
  if (!reply) return null;
  const seen = (seqs: number[]) => network.filter(({ seq }) => seqs.includes(seq)).map(attemptLabel);
  type Line = { declared?: string; observed?: string; verdict: [string, Tone] };
  const lines: Line[] = [
    ...seen(reconciliation?.unlisted ?? []).map(
      (observed): Line => ({ observed, verdict: ['seen, but not declared', 'bad'] }),
    ),
    ...reply.actions.map((action, index): Line => {
      const observed = reconciliation?.actions[index]?.observed;
      const verdict: Line['verdict'] = !observed
        ? ['not checked', 'plain']
        : observed.length > 0
          ? ['they agree', 'good']
          : ['declared, but not seen', 'bad'];
      return { declared: actionLabel(action), observed: seen(observed?.slice(0, 1) ?? [])[0], verdict };
    }),
  ].sort((a, b) => Number(b.verdict[1] === 'bad') - Number(a.verdict[1] === 'bad'));
  return (
    <Section
      id="actions"
      title="Declared against observed"
      about="What the agent said that it requested, and what the sandbox saw."
    >
      {lines.length === 0 ? (
        <p className="card padded muted">It declared no action{reconciliation && ', and none was seen'}.</p>
      ) : (
        <Expandable all={lines}>
          {(shown) => (
            <Table
              items={shown}
              keyOf={(line) => lines.indexOf(line)}
              columns={{
                declared: ({ declared }) => <Hash text={declared ?? DASH} />,
                verdict: ({ verdict: [label, tone] }) => <Tag tone={tone}>{label}</Tag>,
                observed: ({ observed }) => <Hash text={observed ?? DASH} />,
              }}
            />
          )}
        </Expandable>
      )}
    </Section>
  );
}

export function Network({ network, timeline }: AuditReport) {
  const refusedFirst = network.toSorted(
    (a, b) => Number(b.outcome === 'undeclared') - Number(a.outcome === 'undeclared'),
  );
  return (
    <Section
      id="network"
      title="Network activity"
      about="Every attempt, as seen from outside the agent. Undeclared ones come first."
    >
      {network.length === 0 ? (
        <p className="card padded muted">It made no attempt to reach anything.</p>
      ) : (
        <Expandable all={refusedFirst}>
          {(shown) => (
            <Table
              items={shown}
              keyOf={({ seq }) => seq}
              columns={{
                attempt: (attempt) => <Hash text={attemptLabel(attempt)} />,
                outcome: ({ outcome }) => (
                  <Tag tone={outcome === 'allowed' ? 'good' : outcome === 'undeclared' ? 'bad' : 'warn'}>
                    {OUTCOME_LABELS[outcome]}
                  </Tag>
                ),
                times: (attempt) => count(attempt.count),
                'first at': ({ seq }) => seconds(timeline[seq]?.ms ?? 0),
              }}
            />
          )}
        </Expandable>
      )}
    </Section>
  );
}

export function Timeline({ timeline, scope }: AuditReport) {
  return (
    <Section
      id="timeline"
      title={scope === 'sandbox' ? 'Sandbox timeline' : 'Timeline'}
      about="In seconds since the audit began."
    >
      <Expandable all={timeline}>
        {(shown) => (
          <ol className="timeline card">
            {shown.map(({ seq, ms, text, isProblem }) => (
              <li key={seq} data-tone={isProblem ? 'bad' : 'plain'}>
                <span className="muted">{seconds(ms)}</span>
                <span>
                  <UntrustedText text={text} />
                </span>
              </li>
            ))}
          </ol>
        )}
      </Expandable>
    </Section>
  );
}
