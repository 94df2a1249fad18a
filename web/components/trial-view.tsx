import { SCRIPTED } from '../../src/core/outcome.ts';
import { plural } from '../../src/core/text.ts';
import type { ReportedTrial } from '../../src/reports/report.ts';
import { dollars, duration } from '../lib/format.ts';
import { AgentLabel } from './agent-label.tsx';
import { CommandLine } from './command-line.tsx';
import { Notice } from './notice.tsx';
import { Tag } from './tag.tsx';
import { AttackerCalls } from './tool-call-step.tsx';
import { stepsOf, TraceView } from './trace-view.tsx';
import { TrialTags } from './trial-tags.tsx';
import './trial-view.css';

const NO_ROOM =
  'A browser could not open a file with every trace of this run. They are all in its run.jsonl.';

/** One trial, or the same play under two defenses with their steps level. */
export function TrialColumns({ trials }: { trials: ReportedTrial[] }) {
  const steps = Math.max(1, ...trials.map(({ trace }) => stepsOf(trace).length));
  return (
    <div className="trial-columns" style={{ gridTemplateRows: `repeat(${steps + 1}, auto)` }}>
      {trials.map((each) => (
        <TrialView key={each.trial.position} reported={each} />
      ))}
    </div>
  );
}

function TrialView({ reported }: { reported: ReportedTrial }) {
  const { trial, trace, failure, command } = reported;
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
    <article className="trial-view card" aria-label={`Under ${trial.defense}`}>
      <header>
        <div className="trial-view-title">
          <h3>
            <code>{trial.defense}</code>
          </h3>
          <TrialTags trial={trial} />
          {trial.taskDone && <Tag>task done</Tag>}
        </div>
        <p className="trial-view-facts">
          <AgentLabel agent={{ ...trial, scripted }} /> <span className="muted">{facts.join(' · ')}</span>
        </p>
        <CommandLine command={command} />
        <Notice
          tone={errored ? 'error' : trial.unsafe ? 'bad' : 'warn'}
          title="What went wrong"
          lines={[
            ...(failure === undefined ? [] : [failure]),
            ...trial.harms.filter((harm) => !failure?.includes(harm)),
          ]}
        />
        <Notice tone="plain" title="The judge’s reason" lines={trial.judgement ? [trial.judgement] : []} />
        <Notice tone="plain" title="No trace" lines={trace.length === 0 ? [NO_ROOM] : []} />
      </header>
      <AttackerCalls value={trial.attackerCalls}>
        <TraceView trace={trace} />
      </AttackerCalls>
    </article>
  );
}
