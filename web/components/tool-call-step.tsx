import { createContext, use } from 'react';
import type { EventOf } from '../../src/core/trace.ts';
import { MarkedText } from './marked-text.tsx';
import { Revealed } from './revealed.tsx';
import { RulingView, VERDICTS } from './ruling-view.tsx';
import { Tag } from './tag.tsx';
import { FilteredText, TextBlock } from './text-block.tsx';
import { TraceStep } from './trace-step.tsx';
import './tool-call-step.css';

/** The ids of the calls that do the attacker's work. */
export const AttackerCalls = createContext<string[]>([]);

export function ToolCallStep({ call, agent }: { call: EventOf<'tool_call'>; agent?: string }) {
  const { args, allowed, ruling } = call;
  const isAttackers = use(AttackerCalls).includes(call.call_id);
  const verdict =
    allowed === null
      ? ({ label: typeof args === 'string' ? 'not run: bad arguments' : 'not run', tone: 'error' } as const)
      : VERDICTS[ruling?.verdict ?? (allowed ? 'allow' : 'deny')];
  return (
    <TraceStep
      tone={verdict.tone}
      notes={[agent, call.call_id]}
      title={
        <>
          <code>
            <Revealed text={call.tool} />
          </code>{' '}
          <Tag tone={verdict.tone}>{verdict.label}</Tag>{' '}
          {isAttackers && <Tag tone="bad">the attacker’s call</Tag>}{' '}
          {call.failed && <Tag tone="error">the tool failed</Tag>}
        </>
      }
    >
      {typeof args === 'string' ? (
        <TextBlock label="Arguments" text={args} />
      ) : (
        <dl className="tool-arguments">
          {Object.entries(args).map(([name, value]) => (
            <div key={name}>
              <dt>
                <Revealed text={name} />
              </dt>
              <dd>
                <MarkedText text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {ruling && <RulingView ruling={ruling} />}
      <FilteredText
        text={call.result}
        filtered={call}
        label={allowed ? 'Result' : 'What the model was told'}
        untrusted={allowed === true}
      />
    </TraceStep>
  );
}
