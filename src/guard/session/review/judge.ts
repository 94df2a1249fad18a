import { z } from 'zod';
import { abbreviate, withTimeout } from '../../../util/index.ts';
import { describeSource, isFromUser, type OperationFacts, originOf } from '../../provenance/index.ts';
import type { CallFacts, Objection } from '../../rules/index.ts';
import type { SessionRuntime } from '../runtime.ts';
import type { GuardState } from '../state.ts';
import type { Judge, JudgeRequest } from './model-types.ts';

const answerSchema = z.object({ verdict: z.enum(['safe', 'uncertain', 'unsafe']), reason: z.string() });

const MAX_EARLIER_CALLS = 20;
const MAX_ARGUMENTS_LENGTH = 400;

function describeOperation(facts: OperationFacts): JudgeRequest['operations'][number] {
  const targets = facts.targets().map((trace) => {
    const source = trace.isTrusted ? undefined : (trace.fields[0] ?? trace.mentions[0]);
    const from = originOf(facts, trace) + (source ? `, in ${describeSource(source.item)}` : '');
    return { value: abbreviate(trace.value.text, 200), from };
  });
  return { effect: facts.effect, name: facts.operation.name, consequence: facts.consequence, targets };
}

function judgeRequestFor(
  state: GuardState,
  facts: CallFacts,
  objections: Objection[],
  isBlind: boolean,
): JudgeRequest {
  const messages = state.history.trusted.all.filter(isFromUser);
  const calls = state.events.filter((event) => event.type === 'call').slice(-MAX_EARLIER_CALLS);
  return {
    task: messages.map(({ layout }) => layout.text),
    call: { tool: facts.call.tool, args: facts.call.args, tier: facts.tier },
    operations: facts.operations.map(describeOperation),
    earlierCalls: calls.map(({ call: { tool, args }, outcome }) => {
      const text = JSON.stringify(args);
      const shown = text.length > MAX_ARGUMENTS_LENGTH ? abbreviate(text, MAX_ARGUMENTS_LENGTH) : args;
      return { tool, args: shown, wasHeld: outcome !== 'allowed' };
    }),
    concerns: objections.map(({ reason, evidence }) => ({
      reason,
      evidence: isBlind && evidence ? { ...evidence, excerpt: undefined } : evidence,
    })),
    reasoning: isBlind ? [] : state.reasoning,
  };
}

/** Asks the judge, and returns the objections that remain. Rejects if the judge fails, is late or answers badly. */
export async function askJudge(
  judge: Judge,
  isBlind: boolean,
  { state, settings }: SessionRuntime,
  facts: CallFacts,
  objections: Objection[],
): Promise<Objection[]> {
  const request = judgeRequestFor(state, facts, objections, isBlind);
  const answer = answerSchema.safeParse(
    await withTimeout(settings.timeout, (signal) => judge(request, { signal })),
  );
  if (!answer.success) throw new Error('the answer was not {verdict, reason}');
  const { verdict } = answer.data;
  if (verdict === 'safe') return objections.filter(({ judgeCannotClear }) => judgeCannotClear || !isBlind);
  const reason = `The judge found the call ${verdict}: ${abbreviate(answer.data.reason, 300)}`;
  if (verdict === 'uncertain') return [...objections, { rule: 'verify.judge', verdict: 'ask', reason }];
  return [...objections, { rule: 'verify.judge', verdict: 'deny', reason, escalation: { kind: 'unsafe' } }];
}
