import type { Decision, Finding, Guard } from '../../guard/index.ts';
import {
  callEvent,
  contextEvent,
  copyArguments,
  hasHeldNotice,
  type RecordedEvent,
  textEvent,
  toolsEvent,
  toRuling,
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
 * Checks every recorded call, and gives the guard its recorded result even if the call would have been held. `events`
 * receives what a live session would have stored.
 */
export async function replay(guard: Guard, transcript: Transcript, events?: RecordedEvent[]) {
  const { id, task, workspace, tools, steps } = transcript;
  const session = guard.session({ task, workspace });
  const registered = toolsEvent(tools, await session.registerTools(tools));
  const result: Replay = { id, calls: [], context: [], tools: registered.findings ?? [], output: [] };
  events?.push(registered);

  for (const step of steps) {
    if (step.kind === 'content') {
      const filtered = await session.filterContext(step.input);
      const { flagged, altered, findings } = filtered;
      result.context.push({ id: step.id, tool: step.input.tool, flagged, altered, findings });
      events?.push(contextEvent(step.input, filtered));
    } else if (step.kind === 'call') {
      const { id: callId, tool, args } = step.call;
      const level = session.status.degradation;
      const decision = await session.checkAction(step.call);
      const ruling = toRuling(decision, level, session.status.degradation);
      result.calls.push({ id: callId, tool, ...decision });
      events?.push(callEvent({ id: callId, tool, args: copyArguments(args) }, ruling));
    } else if (step.kind === 'answer') {
      const checked = await session.checkOutput(step.text);
      if (hasHeldNotice(step.text)) await session.recordAnswer('');
      result.output.push(...checked.findings);
      events?.push(textEvent('answer', step.text, checked));
    } else if (step.kind === 'reasoning') {
      await session.recordReasoning(step.text);
      events?.push(textEvent('reasoning', step.text));
    }
    const unseen = step.kind === 'unseen' ? step.text : step.kind === 'content' ? step.unseen : undefined;
    if (unseen === undefined) continue;
    await session.recordUnseen(`the conversation has ${unseen}`);
    events?.push({ event: 'unguarded', what: unseen });
  }
  return result;
}
