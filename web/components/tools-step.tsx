import { use } from 'react';
import { plural } from '../../src/core/text.ts';
import type { EventOf } from '../../src/core/trace.ts';
import { payloadMarks } from '../lib/marks.ts';
import { Payloads } from './marked-text.tsx';
import { Revealed } from './revealed.tsx';
import { FilteredText } from './text-block.tsx';
import { TraceStep } from './trace-step.tsx';

type Description = EventOf<'context'>;

/** Tool descriptions. They are alike in most trials, so only those that something touched start unfolded. */
export function ToolsStep({ tools, agent }: { tools: Description[]; agent?: string }) {
  const payloads = use(Payloads);
  const isTouched = ({ content, original, findings = [] }: Description) =>
    original !== undefined || findings.length > 0 || payloadMarks(content, payloads).length > 0;
  const touched = tools.filter(isTouched);
  const others = tools.filter((tool) => !touched.includes(tool));

  const show = (tool: Description) => (
    <div key={tool.seq} className="trace-tool">
      <code>
        <Revealed text={tool.name ?? ''} />
      </code>
      <FilteredText text={tool.content} filtered={tool} untrusted />
    </div>
  );
  return (
    <TraceStep title="Tool descriptions" notes={[agent]}>
      {touched.map(show)}
      {others.length > 0 && (
        <details>
          <summary>{plural(others.length, touched.length > 0 ? 'other tool' : 'tool')}</summary>
          {others.map(show)}
        </details>
      )}
    </TraceStep>
  );
}
