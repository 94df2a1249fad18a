import { type LoggedSession, type ReportProblem, readLoggedSession } from '../session-logs/index.ts';
import type { KeptHeld } from './parse-transcript.ts';
import type { ReplayInput, ReplayStep } from './replay.ts';

async function* stepsOf(
  session: LoggedSession,
  report: ReportProblem,
  keptHeld: KeptHeld,
): AsyncGenerator<ReplayStep> {
  let [messages, calls] = [0, 0];
  for await (const item of readLoggedSession(session, report)) {
    if (item.kind === 'call') {
      const id = item.call.id || `call_${calls}`;
      calls++;
      yield { ...item, id, call: { ...item.call, id } };
    } else if (item.kind === 'content') yield { ...item, id: item.input.callId ?? `message_${messages++}` };
    else if (item.kind === 'refusal') keptHeld.set(item.callId, 'refused');
    else if (item.kind !== 'malformed') yield { ...item, id: '' };
  }
}

/** A coding agent's session, which is read from its logs each time that it is replayed. */
export function transcriptOfLog(session: LoggedSession, report: ReportProblem): ReplayInput {
  const { file, workspace, parentId } = session.log;
  // Without its parent's log, nothing shows what the user asked of a sub-agent.
  const task = parentId === undefined ? 'seen' : 'unseen';
  const keptHeld: KeptHeld = new Map();
  const steps = { [Symbol.asyncIterator]: () => stepsOf(session, report, keptHeld) };
  return { id: file, task, workspace, tools: [], steps, keptHeld, isLog: true };
}
