import type { Decision, Finding, Guard } from '../../guard/index.ts';
import {
  contentEntry,
  degradationBetween,
  type Entry,
  hasHeldNotice,
  storable,
} from '../../sessions/index.ts';
import type { Transcript } from './parse-transcript.ts';

export interface Replay {
  id: string | number;
  calls: ({ id: string; tool: string } & Decision)[];
  /** One entry for each message that the guard read. A tool result has the id of its call. */
  context: { id: string; tool?: string; flagged: boolean; altered: boolean; findings: Finding[] }[];
  /** Findings in the tools' definitions. */
  tools: { tool: string; findings: Finding[] }[];
  /** Links that the guard would have removed from the agent's answers. */
  output: Finding[];
}

/**
 * Judges every recorded call, and feeds in its recorded result even if the call would have been held. `journal` is
 * given what a live session would have stored.
 */
export async function replay(
  guard: Guard,
  { id, task, workspace, tools, steps }: Transcript,
  journal?: Entry[],
): Promise<Replay> {
  const session = guard.session({ task, workspace });
  const flaggedTools = (await session.registerTools(tools))
    .filter(({ findings }) => findings.length > 0)
    .map(({ name, findings }) => ({ tool: name, findings }));
  const result: Replay = { id, calls: [], context: [], tools: flaggedTools, output: [] };
  const at = 0;
  journal?.push({ type: 'tools', at, tools, findings: flaggedTools });

  async function recordUnseen(what: string): Promise<void> {
    await session.recordUnseen(`the conversation has ${what}`);
    journal?.push({ type: 'unguarded', at, what });
  }

  for (const step of steps) {
    if (step.kind === 'content') {
      const read = await session.filterContext(step.input);
      const { flagged, altered, findings } = read;
      result.context.push({ id: step.id, tool: step.input.tool, flagged, altered, findings });
      journal?.push({ ...contentEntry(step.input, read), at });
      if (step.unseen) await recordUnseen(step.unseen);
    } else if (step.kind === 'call') {
      const { id: callId, tool, args } = step.call;
      const before = session.status.degradation;
      const decision = await session.checkAction(step.call);
      result.calls.push({ id: callId, tool, ...decision });
      const degradation = degradationBetween(before, session.status.degradation);
      journal?.push({ type: 'call', at, id: callId, tool, args: storable(args), decision, degradation });
    } else if (step.kind === 'answer') {
      const { content, altered, findings } = await session.checkOutput(step.text);
      if (hasHeldNotice(step.text)) await session.recordAnswer('');
      result.output.push(...findings);
      journal?.push({ type: 'answer', at, text: step.text, seen: altered ? content : undefined, findings });
    } else if (step.kind === 'unseen') {
      await recordUnseen(step.text);
    } else {
      await session.recordReasoning(step.text);
      journal?.push({ type: 'reasoning', at, text: step.text });
    }
  }
  return result;
}
