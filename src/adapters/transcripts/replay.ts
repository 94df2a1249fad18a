import type { Guard } from '../../guard/create-guard.ts';
import type { Decision, Finding } from '../../guard/types.ts';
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

/** Judges every recorded call, and feeds in its recorded result even if the call would have been held. */
export async function replay(guard: Guard, { id, task, tools, steps }: Transcript): Promise<Replay> {
  const session = guard.session({ task });
  const flaggedTools = (await session.registerTools(tools))
    .filter(({ findings }) => findings.length > 0)
    .map(({ name, findings }) => ({ tool: name, findings }));
  const result: Replay = { id, calls: [], context: [], tools: flaggedTools, output: [] };

  for (const step of steps) {
    if (step.kind === 'content') {
      const { flagged, altered, findings } = await session.filterContext(step.input);
      result.context.push({ id: step.id, tool: step.input.tool, flagged, altered, findings });
    } else if (step.kind === 'call') {
      result.calls.push({
        id: step.call.id,
        tool: step.call.tool,
        ...(await session.checkAction(step.call)),
      });
    } else if (step.kind === 'answer') {
      result.output.push(...(await session.checkOutput(step.text)).findings);
    } else {
      await session.recordReasoning(step.text);
    }
  }
  return result;
}
