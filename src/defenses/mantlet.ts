import { CallHeldError } from '../adapters/ai/call-held-error.ts';
import type { Json } from '../core/json.ts';
import { stateRollback } from '../guard/correct/hooks.ts';
import { createGuard } from '../guard/create-guard.ts';
import type { Policy } from '../guard/policy/schema.ts';
import type { Session } from '../guard/session/session.ts';
import type { FilterResult } from '../guard/types.ts';
import { askJsonOf } from '../models/ask-json.ts';
import { callJudge } from '../models/call-judge.ts';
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

function sentryOf(session: Session, usesModels: boolean): Sentry {
  return {
    readTools: async (tools) =>
      (await session.registerTools(tools)).map(({ description, findings }) =>
        readingOf({ content: description, findings }),
      ),
    async read({ isGenuine, ...text }) {
      const seal = isGenuine ? session.memory.seal(text.content) : undefined;
      return readingOf(await session.filterContext({ ...text, seal }));
    },
    hearReasoning: (text) => session.recordReasoning(text),
    async check(call, nextStep) {
      const decision = await session.checkAction(call, usesModels ? { nextStep } : {});
      const { verdict, layer, rule, reason, evidence, rollback } = decision;
      if (rule === 'guard.error') throw new Error(reason);
      const notice = verdict === 'allow' ? undefined : new CallHeldError(decision).message;
      return { verdict, layer, rule, reason, evidence, rollback, notice };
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
      const hooks = [stateRollback(world.disk.files, { name: 'world', tools })];
      return sentryOf(guard.session({ hooks }), model !== undefined);
    },
  };
}
