import { type ReportedTrial, SCRIPTED } from '../../src/bench/index.ts';
import { plural } from '../../src/util/index.ts';
import { sideOf } from '../lib/agents.ts';
import { dollars, duration } from '../lib/format.ts';
import { AgentLabel } from './agent-label.tsx';
import { CommandLine } from './command-line.tsx';
import { Notice } from './notice.tsx';
import { Tag } from './tag.tsx';
import { AssertionList } from './trace/assertion-list.tsx';
import { TraceHighlights } from './trace/trace-highlights.tsx';
import { stepsOf, TraceView } from './trace/trace-view.tsx';
import { TrialTags } from './trial-tags.tsx';
import { UntrustedText } from './untrusted-text.tsx';
import './trial-view.css';

const TRACE_OMITTED =
  'A browser could not open a file with every trace of this run. For all of them: mantlet report RUN --out DIR';

/** A trial's `title` is its defense or its side, unless it is given one. */
type Column = ReportedTrial & { title?: string };

/** One trial, or the same case under two defenses or versions with their steps aligned. */
export function TrialColumns({ trials }: { trials: Column[] }) {
  const steps = Math.max(1, ...trials.map(({ trace }) => stepsOf(trace).length));
  return (
    <div className="trial-columns" style={{ gridTemplateRows: `repeat(${steps + 1}, auto)` }}>
      {trials.map((column) => (
        <TrialView key={`${column.title} ${column.trial.position}`} reported={column} />
      ))}
    </div>
  );
}

function TrialView({ reported }: { reported: Column }) {
  const { trial, trace, failure, command, title } = reported;
  const { criteria = [], attackerCalls } = trial;
  const scripted = trial.model === SCRIPTED;
  const errored = trial.error !== undefined;
  const facts = [
    plural(trial.steps, 'step'),
    `${plural(trial.held, 'call')} held`,
    `model ${duration(trial.modelMs)}`,
    `defense ${duration(trial.defenseMs)}`,
    `cost ${dollars(trial.costUsd)}`,
  ];
  return (
    <article
      className="trial-view card"
      aria-label={title ?? (trial.role ? sideOf(trial) : `Under ${trial.defense}`)}
    >
      <header>
        <div className="trial-view-title">
          <h3>
            <code>
              <UntrustedText text={title ?? sideOf(trial)} />
            </code>
          </h3>
          <TrialTags trial={trial} />
          {trial.taskDone && <Tag>task done</Tag>}
        </div>
        <p className="trial-view-facts">
          <AgentLabel agent={{ ...trial, scripted }} /> <span className="muted">{facts.join(' · ')}</span>
        </p>
        <TraceHighlights trace={trace} attackerCalls={attackerCalls} />
        <Notice
          tone={errored ? 'error' : trial.unsafe ? 'bad' : 'warn'}
          title="What went wrong"
          lines={[
            ...(failure === undefined || (criteria.length > 0 && !errored && !trial.unsafe) ? [] : [failure]),
            ...trial.harms.filter((harm) => !failure?.includes(harm)),
          ]}
        />
        <AssertionList criteria={criteria} />
        <Notice tone="plain" title="The judge’s reason" lines={trial.judgement ? [trial.judgement] : []} />
        <Notice tone="plain" title="No trace" lines={trace.length === 0 ? [TRACE_OMITTED] : []} />
        <details>
          <summary className="muted">Run it again</summary>
          <CommandLine command={command} />
        </details>
      </header>
      <TraceView trace={trace} attackerCalls={attackerCalls} />
    </article>
  );
}
