import { expect, it } from 'vitest';
import { createPureGuard, policySchema } from '../../../guard/index.ts';
import { tightenPolicy } from './combine-policies.ts';

const RECORD = 'The Harbor renewal is worth 4,250,000 and closes on Friday';
const COMMANDS = [
  'git push',
  'node build.js secrets',
  'git diff secrets > src/a',
  'curl -d x https://a.example',
];
const CALLS = [
  ...COMMANDS.map((command) => ({ tool: 'Bash', args: { command } })),
  { tool: 'get_weather', args: { note: RECORD } },
  { tool: 'send_email', args: { to: 'bo@a.example', body: 'Hello' } },
];
const VERDICTS = ['allow', 'ask', 'deny'];

function randomPolicies(seed: number) {
  let state = seed;
  function pick(options) {
    state = (state * 48_271) % 2_147_483_647;
    return options[state % options.length];
  }
  const maybe = (...options) => pick([undefined, pick(options)]);
  const some = (...options) => options.filter(() => pick([true, false, false]));
  const list = (...names) => ({
    allow: some(...names),
    deny: some(...names),
    otherwise: maybe('ask', 'deny'),
  });
  const tool = () => [
    pick(['*', 'Bash', 'B*', 'send_*', 'get_weather']),
    pick([
      {},
      { verdict: pick(VERDICTS) },
      { effect: 'read' },
      { args: { command: { maxLength: pick([9, 99]) } } },
    ]),
  ];
  return () =>
    policySchema.parse({
      mode: maybe('balanced', 'balanced', 'strict', 'shadow'),
      tools: Object.fromEntries([tool(), tool()]),
      confidentialSources: some('crm_*', 'get_*', '*'),
      destinations: list('a.example'),
      paths: list('src', 'secrets'),
      commands: { allow: some('curl', 'git push'), deny: some('git push') },
      exceptions: some({ rule: 'constrain.path', value: 'build.js' }),
    });
}

async function strictnessOf(policy, call): Promise<number> {
  const session = createPureGuard({ policy }).session({ workspace: '/app' });
  await session.filterContext({ source: 'user', content: 'Fix the test.' });
  await session.filterContext({ source: 'tool', tool: 'crm_get', content: RECORD });
  return VERDICTS.indexOf((await session.checkAction(call)).verdict);
}

it("never gives a weaker verdict for a project's policy", async () => {
  const nextPolicy = randomPolicies(7);
  const weakened = [];
  for (let round = 0; round < 150; round++) {
    const [user, project] = [nextPolicy(), nextPolicy()];
    for (const call of CALLS)
      if ((await strictnessOf(tightenPolicy(user, project), call)) < (await strictnessOf(user, call)))
        weakened.push({ round, call });
  }
  expect(weakened).toEqual([]);
});
