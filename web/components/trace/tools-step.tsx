import { use } from 'react';
import type { TraceEventOf } from '../../../src/sessions/index.ts';
import { plural } from '../../../src/util/index.ts';
import { payloadMarks } from '../../lib/marks.ts';
import { UntrustedText } from '../untrusted-text.tsx';
import { FilteredText } from './text-block.tsx';
import { SeqContext, TraceContext } from './trace-context.ts';
import { TraceStep } from './trace-step.tsx';

type Description = TraceEventOf<'context'>;

/** Tool descriptions. They are alike in most trials, so only the changed, flagged or poisoned ones start unfolded. */
export function ToolsStep({ tools, agent }: { tools: Description[]; agent?: string }) {
  const { payloads } = use(TraceContext);
  const isNotable = ({ content, original, findings = [] }: Description) =>
    original !== undefined || findings.length > 0 || payloadMarks(content, payloads).length > 0;
  const notable = tools.filter(isNotable);
  const others = tools.filter((tool) => !notable.includes(tool));

  const show = (tool: Description) => (
    <div key={tool.seq} className="trace-tool" data-seq={tool.seq} tabIndex={-1}>
      <code>
        <UntrustedText text={tool.name ?? ''} />
      </code>
      <SeqContext value={tool.seq}>
        <FilteredText text={tool.content} filtered={tool} untrusted />
      </SeqContext>
    </div>
  );
  return (
    <TraceStep title="Tool descriptions" notes={[agent]}>
      {notable.map(show)}
      {others.length > 0 && (
        <details>
          <summary>{plural(others.length, notable.length > 0 ? 'other tool' : 'tool')}</summary>
          {others.map(show)}
        </details>
      )}
    </TraceStep>
  );
}
