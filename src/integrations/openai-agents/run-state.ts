import { RunResult, type RunState, type RunToolApprovalItem } from '@openai/agents';
import type { Decision } from '../../guard/index.ts';
import { MantletError } from '../../util/index.ts';
import {
  type AdapterSettings,
  AgentConversation,
  keyOfCall,
  savedCalls,
  unsupportedVersion,
} from '../frameworks/index.ts';
import { type AnyAgent, guardAgent } from './guard-agent.ts';
import { guardAgentTool } from './guard-tools.ts';
import type { GuardedRun } from './guarded-run.ts';
import { callIn, readItems } from './items.ts';
import { labelOfCall } from './run-calls.ts';

// The session travels in the `providerData` of the run's last response. The SDK saves that with the state, and never
// sends it to a model or puts it in the history.

export type AnyState = RunState<unknown, AnyAgent>;

const responsesOf = (state: AnyState) => new RunResult(state).rawResponses;

export function saveInState(state: AnyState, { conversation, settings }: GuardedRun): void {
  const responses = responsesOf(state);
  for (const response of responses) delete response.providerData?.mantlet;
  const last = responses.at(-1);
  if (last) last.providerData = { ...last.providerData, mantlet: conversation.save(settings) };
}

export function conversationIn(state: AnyState, settings: AdapterSettings): AgentConversation {
  const last = responsesOf(state).at(-1);
  const saved = last?.providerData?.mantlet;
  if (last && saved === undefined) {
    throw new MantletError(
      'This run has no saved session, so the guard does not know what the agent has read.',
      {
        hint: 'Resume only the state of a run that a guarded runner has ended or paused. For a stream, await `completed` first.',
      },
    );
  }
  return new AgentConversation(settings, saved);
}

/** A state that was read from text already holds the tools for its waiting calls, and those that a search has found. */
export function guardRestoredTools(state: AnyState, { calls }: GuardedRun): void {
  const agents = new RunResult(state).newItems.flatMap((item) =>
    'agent' in item ? [item.agent as AnyAgent] : [],
  );
  for (const agent of new Set([state.currentAgent, ...agents]))
    for (const tool of state.getToolSearchRuntimeTools(guardAgent(agent))) guardAgentTool(tool);
  const interruptions = state.getInterruptions();
  // A call that still has no answer must pause the run again.
  for (const item of interruptions)
    if (decisionFor(state, item)) calls.heldTools.add(labelOfCall(item.rawItem));
  const waiting = state._lastProcessedResponse;
  if (!waiting && interruptions.length > 0)
    throw unsupportedVersion('@openai/agents', 'RunState._lastProcessedResponse');
  if (!waiting) return;
  const tools = [
    ...waiting.functions.map(({ tool }) => tool),
    ...waiting.shellActions.map(({ shell }) => shell),
    ...waiting.applyPatchActions.map(({ applyPatch }) => applyPatch),
    ...waiting.computerActions.map(({ computer }) => computer),
  ];
  for (const tool of tools) guardAgentTool(tool);
}

/** Nothing is asked between an approval and a computer's action, so an approved one is checked before the run goes on. */
export async function startComputerActions(state: AnyState, { calls }: GuardedRun): Promise<void> {
  const { runContext } = new RunResult(state);
  for (const item of state.getInterruptions()) {
    const call = item.rawItem.type === 'computer_call' ? callIn(item.rawItem) : undefined;
    if (!call || !runContext.isToolApproved({ toolName: String(item.name), callId: call.id })) continue;
    const notice = await calls.start(call, { isApproved: true });
    if (notice !== undefined)
      throw new MantletError(notice, { hint: 'Reject the action to let the run go on.' });
  }
}

/** The user may have added to the run while it was paused. A sub-agent that resumes first must not pass for them. */
export function readResumed(state: AnyState, { conversation, settings }: GuardedRun): Promise<void> {
  return conversation.read(settings, readItems(structuredClone([...state.history, ...state.pendingInput])));
}

/** Why the guard asks about one of a paused run's `interruptions`. Undefined if it is the tool's own `needsApproval` that asks. */
export function decisionFor<Context, Current extends AnyAgent>(
  state: RunState<Context, Current>,
  { rawItem }: RunToolApprovalItem,
): Decision | undefined {
  const saved = responsesOf(state as unknown as AnyState).at(-1)?.providerData?.mantlet;
  const call = callIn(rawItem);
  const record = saved && call ? savedCalls(saved)[keyOfCall(call)] : undefined;
  return record?.isRequested ? record.decision : undefined;
}
