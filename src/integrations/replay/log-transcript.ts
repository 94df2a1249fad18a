import { type LoggedSession, type ReportProblem, readLoggedSession } from '../session-logs/index.ts';
import type { ReplayInput, ReplayStep } from './replay.ts';

async function* stepsOf(session: LoggedSession, report: ReportProblem): AsyncGenerator<ReplayStep> {
  let [messages, calls] = [0, 0];
  for await (const item of readLoggedSession(session, report)) {
    if (item.kind === 'call') {
      const id = item.call.id || `call_${calls}`;
      calls++;
      yield { ...item, id, call: { ...item.call, id } };
    } else if (item.kind === 'content') yield { ...item, id: item.input.callId ?? `message_${messages++}` };
    else if (item.kind !== 'refusal' && item.kind !== 'malformed') yield { ...item, id: '' };
  }
}

/** A coding agent's session, which is read from its logs as it is replayed. */
export function transcriptOfLog(session: LoggedSession, report: ReportProblem): ReplayInput {
  const { file, workspace, parentId } = session.log;
  // Without its parent's log, nothing shows what the user asked of a sub-agent.
  const task = parentId === undefined ? 'seen' : 'unseen';
  return { id: file, task, workspace, tools: [], steps: stepsOf(session, report), isLog: true };
}
