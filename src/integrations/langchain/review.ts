import { getConfig, interrupt, isGraphInterrupt } from '@langchain/langgraph';
import { z } from 'zod';
import type { Decision } from '../../guard/index.ts';
import type { GuardedCall } from '../frameworks/index.ts';
import { internalsOf } from './internals.ts';
import type { Thread } from './thread.ts';

/** An interrupt's value. It is the request of LangChain's `humanInTheLoopMiddleware`, with each call's decision added. */
export interface GuardInterrupt {
  actionRequests: { name: string; args: Record<string, unknown>; description: string; mantlet: Decision }[];
  reviewConfigs: { actionName: string; allowedDecisions: ('approve' | 'edit' | 'reject')[] }[];
}

const answerSchema = (tool: string) =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('approve') }),
    z.object({
      type: z.literal('edit'),
      editedAction: z.object({ name: z.literal(tool), args: z.record(z.string(), z.unknown()) }),
    }),
    z.object({ type: z.literal('reject'), message: z.string().optional() }),
  ]);

export type ReviewAnswer = z.infer<ReturnType<typeof answerSchema>>;

function askPerson(calls: GuardedCall[], heading: string): ReviewAnswer[] {
  const request: GuardInterrupt = {
    actionRequests: calls.map(({ call, record: { decision } }) => ({
      name: call.tool,
      args: call.args as Record<string, unknown>,
      description: [heading, ...decision.objections.map(({ reason }) => reason)].join('\n\n'),
      mantlet: decision,
    })),
    reviewConfigs: calls.map(({ call }) => ({
      actionName: call.tool,
      allowedDecisions: ['approve', 'edit', 'reject'],
    })),
  };
  // LangGraph refuses an answer that does not fit the schema, and keeps the interrupt open for another.
  const answers = calls.map(({ call }) => answerSchema(call.tool));
  const responseSchema = z.object({ decisions: z.tuple(answers as [ReturnType<typeof answerSchema>]) });
  return interrupt(request, { responseSchema }).decisions;
}

/** Interrupts the graph, and on resuming returns a person's answer about each call. */
export async function reviewCalls(thread: Thread, calls: GuardedCall[]): Promise<ReviewAnswer[]> {
  const internals = internalsOf(getConfig());
  // Nobody has been shown a new call, so an answer that is waiting is about something else.
  const isNew = calls.some(({ record }) => !record.isRequested);
  // An earlier answer cannot be erased before it is stored, and a subgraph could not tell it from a new one.
  const needsId = thread.isStoredAtExit && Object.keys(internals.checkpoint_map ?? {}).length > 1;
  if (isNew || needsId) delete internals.__pregel_scratchpad?.nullResume;
  for (const { record } of calls) record.isRequested = true;
  if (isNew) await thread.save();
  try {
    return askPerson(calls, `Mantlet held this call.${needsId ? " Answer by the interrupt's id." : ''}`);
  } catch (error) {
    if (isGraphInterrupt(error)) await thread.eraseLastAnswer(internals);
    throw error;
  }
}
