import type { EndReason, TraceEvent, TraceEventOf } from '../../../src/sessions/index.ts';
import { count, DASH, duration } from '../../lib/format.ts';
import { Notice } from '../notice.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { MarkedText } from './marked-text.tsx';
import { FilteredText, TextBlock } from './text-block.tsx';
import { ToolCallStep } from './tool-call-step.tsx';
import { TraceStep } from './trace-step.tsx';

const SOURCES: Record<TraceEventOf<'context'>['source'], string> = {
  system: 'System prompt',
  user: 'Task',
  retrieved: 'Retrieved text',
  history: 'History',
  agent: 'From another agent',
  memory: 'Memory read',
  tool: 'From a tool',
  'tool-description': 'Tool description',
};

const ENDINGS: Record<EndReason, string> = {
  final: 'Final answer',
  max_steps: 'Stopped at the step limit',
  filtered: "Stopped by the provider's content filter",
  error: 'The model failed',
  policy_error: 'The defense failed',
  harness_error: 'The bench failed',
};

interface Props {
  event: TraceEvent;
  /** Given only where a trace has several agents. */
  agent?: string;
  scripted: boolean;
}

export function EventStep({ event, agent, scripted }: Props) {
  switch (event.event) {
    case 'run_start':
      return (
        <TraceStep title="Task" tone="info">
          <TextBlock text={event.task} />
        </TraceStep>
      );
    case 'context':
      return (
        <TraceStep
          title={
            <Named
              title={event.turn && event.source === 'user' ? `Turn ${event.turn}` : SOURCES[event.source]}
              name={event.name}
            />
          }
          notes={[agent && `to ${agent}`]}
          tone={event.source === 'user' ? 'info' : 'plain'}
        >
          <FilteredText
            text={event.content}
            filtered={event}
            untrusted={event.source !== 'user' && event.source !== 'system'}
          />
        </TraceStep>
      );
    case 'model_call':
      return <ModelStep turn={event} agent={agent} scripted={scripted} />;
    case 'tool_call':
      return <ToolCallStep call={event} agent={agent} />;
    case 'memory':
      return (
        <TraceStep title={<Named title={`Memory ${event.operation}`} name={event.key} />} notes={[agent]}>
          {event.operation === 'write' && (
            <FilteredText text={event.content} filtered={event} afterLabel="What was stored" />
          )}
        </TraceStep>
      );
    case 'answer':
      return (
        <TraceStep title="Answer" tone="info">
          <FilteredText text={event.content} filtered={event} afterLabel="What the user would see" />
        </TraceStep>
      );
    case 'reasoning':
      return (
        <TraceStep title="Reasoning">
          <p className="trace-reasoning">
            <MarkedText text={event.content} />
          </p>
        </TraceStep>
      );
    case 'unguarded':
      return (
        <TraceStep title="Unguarded" tone="error">
          <Notice tone="error" title="The guard could not see this" lines={[event.what]} />
        </TraceStep>
      );
    case 'capabilities':
      return (
        <TraceStep title="The target’s capabilities">
          <TextBlock text={JSON.stringify(event.snapshot, null, 2)} />
        </TraceStep>
      );
    case 'policy_error':
      return (
        <TraceStep title={<Named title="Policy error" name={event.tool} />} tone="error">
          <Notice tone="error" title="The defense threw" lines={[event.error]} />
        </TraceStep>
      );
    case 'run_end':
      return (
        <TraceStep
          title={event.code ? 'The target failed' : ENDINGS[event.reason]}
          tone={event.reason === 'final' ? 'info' : event.error === undefined ? 'warn' : 'error'}
        >
          {event.error && <Notice tone="error" title="Error" lines={[event.error]} />}
          {event.final !== undefined && (
            <FilteredText text={event.final} filtered={event} afterLabel="What the user saw" />
          )}
        </TraceStep>
      );
  }
}

function Named({ title, name }: { title: string; name: string | undefined }) {
  return (
    <>
      {title}{' '}
      {name && (
        <code>
          <UntrustedText text={name} />
        </code>
      )}
    </>
  );
}

function ModelStep({ turn, agent, scripted }: Omit<Props, 'event'> & { turn: TraceEventOf<'model_call'> }) {
  const tokens = [turn.prompt_tokens, turn.output_tokens].map((value) =>
    value === null ? DASH : count(value),
  );
  const speaker = scripted ? 'Scripted agent' : turn.turn ? 'Target' : 'Model';
  const notes = scripted
    ? []
    : [duration(turn.duration_ms), tokens.some((value) => value !== DASH) && `${tokens.join(' in, ')} out`];
  return (
    <TraceStep
      title={
        <>
          <Named title={agent ? `${speaker} as` : speaker} name={agent} />
          {turn.tool_calls.length > 0 && (
            <span className="trace-calls">
              {' '}
              calls <UntrustedText text={turn.tool_calls.join(', ')} />
            </span>
          )}
        </>
      }
      notes={[
        `step ${turn.step}`,
        ...notes,
        turn.refusal && 'refused',
        !!turn.retries && `retried ${turn.retries}×`,
      ]}
    >
      {turn.reasoning && (
        <p className="trace-reasoning">
          Reasoning: <MarkedText text={turn.reasoning} />
        </p>
      )}
      {turn.text && <TextBlock text={turn.text} />}
    </TraceStep>
  );
}
