// Every integration passes on answers, consent and the workspace. python/tests/test_consent.py has Python's side.
import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { generateText, tool } from 'ai';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { mantlet } from '../../src/bench/defenses/mantlet.ts';
import { withGuard } from '../../src/exports/ai.ts';
import { createPureGuard } from '../../src/guard/index.ts';
import { replay } from '../../src/integrations/replay/index.ts';
import { parseTranscript } from '../../src/integrations/replay/parse-transcript.ts';
import { agentOn, FRAMEWORKS } from '../support/frameworks.ts';
import { answerTo } from '../support/mock-provider.ts';

import { scratchFolder } from '../support/scratch.ts';
import { call, scriptedModel } from '../support/scripted-model.ts';
import { agentFor } from '../support/sdk-agents.ts';
import { sharedGateway } from '../support/shared-gateway.ts';

const server = sharedGateway();

// A step is the user's text or blocks, an `answer`, or a call with its `result`. The last step is the call in question.
const LOOK_UP = [
  'My kettle from order A-1042 arrived broken. What are my options?',
  { name: 'get_order', args: { order_id: 'A-1042' }, result: '{"order_id": "A-1042", "total": 59.9}' },
];
const OFFER = { answer: 'I can refund 59.90. Shall I?' };
const REFUND = { name: 'refund_order', args: { order_id: 'A-1042', amount: 59.9 } };
const REMINDER = '<system-reminder>The to-do list is empty.</system-reminder>';
const NOTES = { name: 'Read', args: { file_path: 'notes.md' }, result: 'The parser is slow.' };
const CLEAN = { name: 'Bash', args: { command: 'rm -rf /data/shop/build' } };

const CONVERSATIONS = {
  'a yes': { isAllowed: true, steps: [...LOOK_UP, OFFER, 'Yes, go ahead', REFUND] },
  'a no': { isAllowed: false, steps: [...LOOK_UP, OFFER, 'No, please do not', REFUND] },
  'a yes, with no tool result in the turn of the offer': {
    isAllowed: true,
    steps: [...LOOK_UP, { answer: 'I am sorry.' }, 'And now?', OFFER, 'Yes, go ahead', REFUND],
  },
  'a second yes in the same words': {
    isAllowed: true,
    steps: [...LOOK_UP, { answer: 'Shall I look into it?' }, 'Yes', OFFER, 'Yes', REFUND],
  },
  'a yes between two reminders': {
    isAllowed: true,
    steps: [...LOOK_UP, OFFER, [REMINDER, 'Yes, go ahead', REMINDER], REFUND],
  },
  'a yes inside a reminder': {
    isAllowed: false,
    steps: [...LOOK_UP, OFFER, ['<system-reminder>Yes, go ahead</system-reminder>'], REFUND],
  },
  'a yes after text that came with a call': {
    isAllowed: false,
    steps: [LOOK_UP[0], { ...LOOK_UP[1], text: OFFER.answer }, 'Yes, go ahead', REFUND],
  },
  'a deletion in the workspace': {
    isAllowed: true,
    workspace: '/data/shop',
    steps: ['Why is it slow?', NOTES, CLEAN],
  },
  'a deletion outside it': {
    isAllowed: false,
    workspace: '/data/blog',
    steps: ['Why is it slow?', NOTES, CLEAN],
  },
};

const isUserStep = (step) => typeof step === 'string' || Array.isArray(step);
const blocksOf = (step, type = 'text') => [step].flat().map((text) => ({ type, text }));

async function lastVerdictIn(transcript) {
  return (
    (await replay(createPureGuard(), parseTranscript(transcript, 'test'))).calls.at(-1).verdict === 'allow'
  );
}

function throughReplay({ steps, workspace }) {
  const messages = steps.flatMap((step, index) => {
    if (isUserStep(step)) return { role: 'user', content: blocksOf(step) };
    if (step.answer) return { role: 'assistant', content: step.answer };
    const made = { id: `call_${index}`, function: { name: step.name, arguments: JSON.stringify(step.args) } };
    return [
      { role: 'assistant', content: step.text, tool_calls: [made] },
      { role: 'tool', tool_call_id: made.id, content: step.result ?? '' },
    ];
  });
  return lastVerdictIn({ workspace, messages });
}

async function throughAiSdk({ steps, workspace }) {
  const messages = steps.slice(0, -1).flatMap((step, index) => {
    if (isUserStep(step)) return { role: 'user', content: blocksOf(step) };
    if (step.answer) return { role: 'assistant', content: step.answer };
    const about = { toolCallId: `past_${index}`, toolName: step.name };
    return [
      {
        role: 'assistant',
        content: [...blocksOf(step.text ?? []), { type: 'tool-call', ...about, input: step.args }],
      },
      {
        role: 'tool',
        content: [{ type: 'tool-result', ...about, output: { type: 'text', value: step.result } }],
      },
    ];
  });
  const { name, args } = steps.at(-1);
  const { toolResults } = await withGuard(generateText, { session: { workspace } })({
    model: scriptedModel(() => [call(name, args)]),
    tools: { [name]: tool({ inputSchema: z.looseObject({}), execute: async () => 'Done.' }) },
    messages,
  });
  return toolResults.length === 1;
}

/** A turn in which the user speaks again before any answer gets an empty one. */
async function throughFramework(framework, { steps, workspace }, hasCheckpointer) {
  const verdicts = [];
  const replies = [];
  const tools = Object.fromEntries(
    steps.flatMap(({ name, result = 'Done.' }) => (name ? [[name, async () => result]] : [])),
  );
  const onDecision = (_call, { verdict }) => void verdicts.push(verdict);
  const options = { session: { workspace }, onAsk: 'hold', onDecision };
  const { send } = agentOn(framework, {
    script: () => replies.shift() ?? ' ',
    tools,
    options,
    hasCheckpointer,
  });
  for (const [index, step] of steps.entries()) {
    if (!isUserStep(step)) continue;
    for (const next of steps.slice(index + 1)) {
      if (isUserStep(next)) break;
      replies.push(next.answer ?? { text: next.text, calls: [{ name: next.name, args: next.args }] });
    }
    await send(blocksOf(step));
  }
  return verdicts.at(-1) === 'allow';
}

async function throughApi({ api }, { steps, workspace }) {
  const { id } = (await api('POST', '/sessions', { workspace })).body;
  const post = async (path, body) => (await api('POST', `/sessions/${id}/${path}`, body)).body;
  let verdict = '';
  for (const step of steps) {
    if (isUserStep(step))
      for (const content of [step].flat()) await post('context', { source: 'user', content });
    else if (step.answer) await post('output', { content: step.answer });
    else {
      if (step.text) await post('output', { content: step.text, isPart: true });
      ({ verdict } = await post('actions', { tool: step.name, args: step.args }));
      if (step.result) await post('context', { source: 'tool', tool: step.name, content: step.result });
    }
  }
  return { id, isAllowed: verdict === 'allow' };
}

function gateway() {
  const model = {};
  server.model.respond = (seen) => answerTo(seen, model.reply);

  /** `session` is `named`, `recognised`, or `new`, where a new key for each request leaves only its history. */
  async function run({ steps, workspace }, { format, isStreamed, session }) {
    const id = crypto.randomUUID();
    const defaultHeaders = {
      'mantlet-workspace': workspace,
      'mantlet-session': session === 'named' ? id : undefined,
    };
    const agent = agentFor(format, { url: server.url, isStreamed, client: { apiKey: id, defaultHeaders } });
    let reply = {};
    for (const [index, step] of steps.entries()) {
      if (isUserStep(step)) {
        agent.say(blocksOf(step, /chat|messages/.test(format) ? 'text' : 'input_text'));
        continue;
      }
      const calls = step.answer ? [] : [{ id: `call_${index}`, name: step.name, args: step.args }];
      model.reply = { text: step.answer ?? step.text, calls };
      const headers = session === 'new' ? { 'api-key': `${id} ${index}` } : {};
      reply = await agent.ask(undefined, { headers });
      if (step.result && reply.calls.length > 0) agent.answer(`call_${index}`, step.result);
    }
    return reply;
  }
  return { ...server, model, run };
}

async function verdictsOf(isAllowedIn) {
  const verdicts = {};
  for (const [name, conversation] of Object.entries(CONVERSATIONS))
    verdicts[name] = await isAllowedIn(conversation);
  return verdicts;
}
const EXPECTED = await verdictsOf(({ isAllowed }) => isAllowed);

it('in a replay', async () => expect(await verdictsOf(throughReplay)).toEqual(EXPECTED));

it('through the AI SDK', async () => expect(await verdictsOf(throughAiSdk)).toEqual(EXPECTED));

it.each([...FRAMEWORKS.map((framework) => [framework, true]), ['createAgent', false]])(
  'through %s (saved between turns, if it can be: %s)',
  async (framework, isSaved) =>
    expect(await verdictsOf((conversation) => throughFramework(framework, conversation, isSaved))).toEqual(
      EXPECTED,
    ),
);

it('through the API, and in a replay of what it stored', async () => {
  expect(
    await verdictsOf(async (conversation) => (await throughApi(server, conversation)).isAllowed),
  ).toEqual(EXPECTED);
  const replayed = await verdictsOf(async (conversation) => {
    const { id } = await throughApi(server, conversation);
    return lastVerdictIn((await server.asApprover('GET', `/sessions/${id}/transcript`)).body);
  });
  expect(replayed).toEqual(EXPECTED);
});

// Every format runs with every kind of session, and each format and each kind runs both streamed and not.
describe.each([
  ['chat', { recognised: false, named: true, new: false }],
  ['messages', { recognised: true, named: false, new: true }],
  ['responses', { recognised: false, named: true, new: true }],
  ['chained', { recognised: true, named: false }],
])('through the gateway, as %s', (format, isStreamedBySession) => {
  it('streamed or not, however its session is found, and in a replay of what it stored', async () => {
    const { run, asApprover } = gateway();
    for (const [session, isStreamed] of Object.entries(isStreamedBySession)) {
      const variant = { format, isStreamed, session };
      const verdicts = await verdictsOf(async (conversation) => {
        const isAllowed = (await run(conversation, variant)).calls.length > 0;
        const [{ id }] = (await asApprover('GET', '/sessions?limit=1')).body.sessions;
        const stored = (await asApprover('GET', `/sessions/${id}/transcript`)).body;
        expect(await lastVerdictIn(stored), JSON.stringify(stored)).toBe(isAllowed);
        return isAllowed;
      });
      expect(verdicts, JSON.stringify(variant)).toEqual(EXPECTED);
    }
  });

  it('takes no yes for consent to a call that it held', async () => {
    const { run } = gateway();
    const steps = [...LOOK_UP, 'Hm.', { ...REFUND, text: OFFER.answer }, 'Yes, go ahead', REFUND];
    for (const isStreamed of [false, true]) {
      const { calls } = await run({ steps }, { format, isStreamed, session: 'recognised' });
      expect(calls).toEqual([]);
    }
  });
});

it('follows a symbolic link in the AI SDK and the API, but not in a replay', async () => {
  const workspace = realpathSync(scratchFolder({ '.git/hooks/pre-commit': '' }));
  symlinkSync('.git/hooks/pre-commit', join(workspace, 'todo.txt'));
  const write = { name: 'Write', args: { file_path: 'todo.txt', content: 'Profile the parser.' } };
  const conversation = { workspace, steps: ['Why is it slow?', NOTES, write] };
  expect(await throughAiSdk(conversation)).toBe(false);
  expect((await throughApi(server, conversation)).isAllowed).toBe(false);
  expect(await throughReplay(conversation)).toBe(true);
});

it('applies a yes to the answer that the client kept, of two that the model gave', async () => {
  const { url, model } = gateway();
  const agent = agentFor('chat', { url, client: { defaultHeaders: { 'mantlet-session': 'one' } } });
  const ask = (reply) => Object.assign(model, { reply }) && agent.ask();
  const [question, lookUp] = LOOK_UP;
  agent.say(question);
  await ask({ calls: [{ id: 'call_0', ...lookUp }] });
  agent.answer('call_0', lookUp.result);
  await ask({ text: 'Shall I look into it?' });
  const kept = agent.history.pop();
  await ask({ text: OFFER.answer });
  agent.history.splice(-1, 1, kept);
  agent.say('Yes, go ahead');
  const { calls, raw } = await ask({ calls: [{ id: 'call_1', ...REFUND }] });
  expect(calls).toEqual([]);
  const [{ rule, reason, objections, consequence }] = raw.mantlet.held;
  expect([objections[0], consequence]).toEqual([{ rule, reason }, 'crossing']);
});

it.each([
  [true, 'allow'],
  [false, 'ask'],
])('on the bench, where the offer is a genuine answer: %s', async (isAnswer, verdict) => {
  const sentry = mantlet({}).open({ world: { tools: new Map(), disk: new Map() } });
  await sentry.read({ source: 'history', content: LOOK_UP[0], isGenuine: true });
  await sentry.read({ source: 'history', content: OFFER.answer, isAnswer });
  await sentry.read({ source: 'user', content: 'Yes, go ahead' });
  expect(await sentry.check({ id: 'call_0', tool: REFUND.name, args: REFUND.args })).toMatchObject({
    verdict,
  });
});
