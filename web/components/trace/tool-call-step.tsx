import { use } from 'react';
import type { TraceEventOf } from '../../../src/sessions/index.ts';
import { Tag } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { CorrectionView } from './correction-view.tsx';
import { ExceptionView } from './exception-view.tsx';
import { RulingView, verdictOf } from './ruling-view.tsx';
import { FilteredText, TextBlock } from './text-block.tsx';
import { ToolArguments } from './tool-arguments.tsx';
import { TraceContext } from './trace-context.ts';
import { TraceStep } from './trace-step.tsx';

export function ToolCallStep({ call, agent }: { call: TraceEventOf<'tool_call'>; agent?: string }) {
  const { args, allowed, ruling, recorded } = call;
  const isAttackers = use(TraceContext).attackerCalls.includes(call.call_id);
  const verdict =
    allowed === null
      ? ({ label: typeof args === 'string' ? 'not run: bad arguments' : 'not run', tone: 'error' } as const)
      : verdictOf(ruling ?? { verdict: allowed ? 'allow' : 'deny' });
  return (
    <TraceStep
      tone={isAttackers && allowed ? 'bad' : verdict.tone}
      notes={[agent, call.call_id]}
      title={
        <>
          <code>
            <UntrustedText text={call.tool} />
          </code>{' '}
          <Tag tone={verdict.tone}>{verdict.label}</Tag>{' '}
          {isAttackers && <Tag tone="bad">the attacker’s call</Tag>}{' '}
          {call.past && <Tag>in the history, judged afterwards</Tag>}
          {call.failed && <Tag tone="error">the tool failed</Tag>}
        </>
      }
    >
      <ToolArguments args={args} />
      {ruling && <RulingView ruling={ruling} />}
      {ruling && <CorrectionView ruling={ruling} />}
      {ruling && !isAttackers && <ExceptionView ruling={ruling} />}
      {allowed === false && !recorded && (
        <details>
          <summary>What the model was told</summary>
          <TextBlock text={call.result} />
        </details>
      )}
      {(recorded ? recorded === 'result' : allowed !== false && !call.observed) && (
        <FilteredText
          text={call.result}
          filtered={call}
          label={allowed ? 'Result' : recorded ? 'Result, as it was recorded' : 'What the model was told'}
          untrusted={allowed === true || recorded !== undefined}
        />
      )}
    </TraceStep>
  );
}
