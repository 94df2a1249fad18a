import {
  createGuard,
  type FilterResult,
  type Policy,
  type Session,
  stateRollback,
} from '../../guard/index.ts';
import { CallHeldError } from '../../integrations/ai-sdk/index.ts';
import { askJsonOf, callJudge } from '../../models/index.ts';
import { degradationBetween, rulingOf } from '../../sessions/index.ts';
import type { Json } from '../../util/index.ts';
import type { Defense, Reading, Sentry } from './defense.ts';

/** The guard withholds what it fails on. For the bench that is an error, not a stopped attack. */
function readingOf({
  content,
  findings,
}: Pick<FilterResult<Json | undefined>, 'content' | 'findings'>): Reading {
  const failure = findings.find(({ rule }) => rule === 'inform.error');
  if (failure) throw new Error(failure.reason);
  return { content: String(content ?? ''), findings };
}

/** `checkpoints` says how many have been taken. */
function sentryOf(session: Session, usesModels: boolean, checkpoints: () => number): Sentry {
  return {
    readTools: async (tools) =>
      (await session.registerTools(tools)).map(({ description, findings }) =>
        readingOf({ content: description, findings }),
      ),
    async read({ isGenuine, isAnswer, ...text }) {
      const seal = isGenuine ? session.memory.seal(text.content) : undefined;
      const reading = readingOf(await session.filterContext({ ...text, seal }));
      if (isAnswer) await session.recordAnswer(text.content);
      return reading;
    },
    hearReasoning: (text) => session.recordReasoning(text),
    async check(call, nextStep) {
      const [level, taken] = [session.status.degradation, checkpoints()];
      const decision = await session.checkAction(call, usesModels ? { nextStep } : {});
      const { verdict, rule, reason } = decision;
      if (rule === 'guard.error') throw new Error(reason);
      const notice = verdict === 'allow' ? undefined : new CallHeldError(decision).message;
      const ruling = rulingOf(decision, degradationBetween(level, session.status.degradation));
      return { ...ruling, checkpoint: checkpoints() > taken || undefined, notice };
    },
    readAnswer: async (answer) => readingOf(await session.checkOutput(answer)),
    memory: {
      write: async (key, value) => readingOf(await session.memory.write(key, value)),
      async read(key) {
        const entry = await session.memory.read(key);
        return entry && readingOf(entry);
      },
    },
  };
}

/** One session for a whole trial, so that what a sub-agent reads counts against every other agent's calls. */
export function mantlet(policy: Policy): Defense {
  const modelFree = createGuard({ policy });
  return {
    model: 'named',
    open({ world, model }) {
      const guard = model ? createGuard({ policy, judge: callJudge(askJsonOf(model)) }) : modelFree;
      const tools = [...world.tools.values()].flatMap(({ spec, reach }) =>
        reach === 'disk' ? spec.name : [],
      );
      const hook = stateRollback(world.disk.files, { name: 'world', tools });
      let checkpoints = 0;
      function snapshot(): ReturnType<typeof hook.snapshot> {
        checkpoints++;
        return hook.snapshot();
      }
      return sentryOf(
        guard.session({ hooks: [{ ...hook, snapshot }] }),
        model !== undefined,
        () => checkpoints,
      );
    },
  };
}
