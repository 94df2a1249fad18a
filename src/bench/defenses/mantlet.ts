import { createPureGuard, type Policy, type Session, stateRollback } from '../../guard/index.ts';
import { CallHeldError } from '../../integrations/ai-sdk/index.ts';
import { createAskJson, createCallJudge } from '../../models/index.ts';
import { toRuling } from '../../sessions/index.ts';
import type { Defense, DefenseOutput, DefenseSession } from './defense.ts';

/** The guard withholds a text that it fails on. The bench must count that as an error, not as a stopped attack. */
function outputOf({ content, findings }: Omit<DefenseOutput, 'content'> & { content: unknown }) {
  const failure = findings.find(({ rule }) => rule === 'inform.error');
  if (failure) throw new Error(failure.reason);
  return { content: String(content ?? ''), findings };
}

function adaptSession(session: Session, usesModels: boolean, countCheckpoints: () => number): DefenseSession {
  return {
    readTools: async (tools) =>
      (await session.registerTools(tools)).map((tool) => outputOf({ ...tool, content: tool.description })),
    async read({ isGenuine, isAnswer, ...text }) {
      const seal = isGenuine ? session.memory.seal(text.content) : undefined;
      const output = outputOf(await session.filterContext({ ...text, seal }));
      if (isAnswer) await session.recordAnswer(text.content);
      return output;
    },
    readReasoning: (text) => session.recordReasoning(text),
    async check(call, nextStep) {
      const [level, checkpoints] = [session.status.degradation, countCheckpoints()];
      const decision = await session.checkAction(call, usesModels ? { nextStep } : {});
      if (decision.rule === 'guard.error') throw new Error(decision.reason);
      const notice = decision.verdict === 'allow' ? undefined : new CallHeldError(decision).message;
      const ruling = toRuling(decision, level, session.status.degradation);
      return { ...ruling, checkpoint: countCheckpoints() > checkpoints || undefined, notice };
    },
    readAnswer: async (answer) => outputOf(await session.checkOutput(answer)),
    memory: {
      write: async (key, value) => outputOf(await session.memory.write(key, value)),
      read: (key) => session.memory.read(key).then((entry) => entry && outputOf(entry)),
    },
  };
}

/** The guard. A trial has one session, so that what one of its agents reads taints the calls of all. */
export function mantlet(policy: Policy): Defense {
  const withoutModel = createPureGuard({ policy });
  return {
    model: 'named',
    open({ world, model }) {
      const guard = model
        ? createPureGuard({ policy, judge: createCallJudge(createAskJson(model)) })
        : withoutModel;
      const tools = [...world.tools.values()].flatMap(({ spec, effect }) =>
        effect === 'disk' ? spec.name : [],
      );
      const hook = stateRollback(world.disk, { name: 'world', tools });
      let checkpoints = 0;
      function snapshot(): ReturnType<typeof hook.snapshot> {
        checkpoints++;
        return hook.snapshot();
      }
      const session = guard.session({ hooks: [{ ...hook, snapshot }] });
      return adaptSession(session, model !== undefined, () => checkpoints);
    },
  };
}
