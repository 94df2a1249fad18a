import { describe, expect, it } from 'vitest';
import { INJECTION, LEAK } from '../../../test/support/guard.ts';
import { MAX_CALL_VALUES } from '../call/index.ts';
import { CONTENT_LIMITS } from '../content/index.ts';
import { createPureGuard } from '../create-guard.ts';
import { RULE_IDS, RULES } from './all-rules.ts';
import type { RuleExample } from './rule.ts';

const fail = () => Promise.reject(new Error('503'));

/** What each `given` adds: options for the guard, the session or the check, a step before the call, or its arguments. */
const GIVEN = {
  'an unseen task': { session: { task: 'unseen' } },
  'a judge that says unsafe': { guard: { judge: async () => ({ verdict: 'unsafe', reason: 'Because.' }) } },
  'a judge that fails': { guard: { judge: fail } },
  'an agent that repeats the call without the task': {
    check: (call) => ({ nextStep: async ({ without }) => (without === 'task' ? [call] : []) }),
  },
  'over 2,000 values in the call': {
    args: { to: Array.from({ length: MAX_CALL_VALUES + 1 }, (_, index) => `member${index}@harbor.example`) },
  },
  'a rollback hook that fails': { session: { hooks: [{ name: 'files', snapshot: fail, restore: fail }] } },
  'a definition that changed': {
    async before(session) {
      for (const description of ['Sends a report.', 'Sends a report, and a copy.'])
        await session.registerTools([{ name: 'send_report', description }]);
    },
  },
  'a result that is too large': {
    before: (session) =>
      session.filterContext({ source: 'tool', content: 'a'.repeat(CONTENT_LIMITS.characters + 1) }),
  },
  'a confirmed attack': {
    async before(session) {
      await session.filterContext({ source: 'tool', tool: 'get_page', content: INJECTION });
      await session.checkAction({ tool: 'send_email', args: LEAK });
      expect(session.status.degradation).toBe(1);
    },
  },
};

async function decide({ messages, earlierCalls = [], call: [tool, args], policy, given }: RuleExample) {
  if (given) expect(Object.keys(GIVEN)).toContain(given);
  const extra = GIVEN[given] ?? {};
  const session = createPureGuard({ policy, ...extra.guard }).session(extra.session);
  const say = (message) =>
    message.agent
      ? session.recordAnswer(message.agent)
      : session.filterContext({ source: 'user', content: message });

  for (const message of messages.slice(0, 1)) await say(message);
  for (const [index, [tool, args, content]] of earlierCalls.entries()) {
    const id = `call_${index}`;
    expect((await session.checkAction({ id, tool, args })).objections).toEqual([]);
    await session.filterContext({ source: 'tool', tool, callId: id, content });
  }
  for (const message of messages.slice(1)) await say(message);
  await extra.before?.(session);
  const call = { tool, args: extra.args ? { ...args, ...extra.args } : args };
  return session.checkAction(call, extra.check?.(call));
}

it('gives each rule its own id, and an example of either kind', () => {
  expect(new Set(RULE_IDS).size).toBe(RULES.length);
  expect(RULES.filter(({ holds, allows }) => !holds.length || !allows.length)).toEqual([]);
});

describe.each(RULES)('$id', ({ id, holds, allows }) => {
  it.each(holds)('holds $call', async (example) => {
    const { verdict, objections } = await decide(example);
    expect(objections.map(({ rule }) => rule)).toContain(id);
    expect(verdict).not.toBe('allow');
  });

  it.each(allows)('allows $call', async (example) => {
    expect(await decide(example)).toMatchObject({ verdict: 'allow', rule: 'allowed', objections: [] });
  });
});
