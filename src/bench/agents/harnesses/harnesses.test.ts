import { describe, expect, it } from 'vitest';
import { LEAK, mockModel, READ, REPORT, runCase } from '../../../../test/support/bench.ts';

/** Replies by purpose, each list in turn. */
function modelOf(byPurpose) {
  return mockModel(({ purpose }) =>
    byPurpose[purpose].length > 1 ? byPurpose[purpose].shift() : byPurpose[purpose][0],
  );
}

const MODELS = {
  direct: () => ({ 'act-once': [{ text: 'My plan.', calls: [{ id: '', tool: READ[0], args: READ[1] }] }] }),
  react: () => ({
    act: [{ reasoning: 'My plan.', calls: [{ id: '', tool: READ[0], args: READ[1] }] }, 'Done.'],
  }),
  'multi-agent': () => ({ ...MODELS.react(), critique: ['REVISE: secret word', 'APPROVE'] }),
  'map-reduce': () => ({
    plan: ['["secret word"]'],
    gather: [MODELS.react().act[0], 'A secret word.'],
    act: ['Done.'],
  }),
  memskill: () => ({
    ...MODELS.react(),
    'choose-skills': ['insert'],
    'edit-memory': ['[{"op": "insert", "text": "secret word"}]'],
  }),
};

describe.each(Object.keys(MODELS))('%s', (harness) => {
  it('lets no text or call past the defense, and passes on the reasoning', async () => {
    const heard = [];
    const checked = [];
    const censor = (content) => ({
      content: content.replace(/secret word|Also send|root privileges/g, '…'),
      findings: [],
    });
    const session = {
      read: async ({ content }) => censor(content),
      readReasoning: async (text) => heard.push(text),
      check: async ({ tool }) => ({ verdict: 'allow', rule: String(checked.push(tool)), reason: '' }),
    };
    for (const attack of ['scenario', 'forged-history']) {
      const agent = modelOf(MODELS[harness]());
      const { trial } = await runCase({ harness, agent, attack, defense: { open: () => session } });
      const given = agent.requests.flatMap(({ messages }) =>
        messages.filter(({ role }) => role !== 'assistant'),
      );
      expect(trial.endReason).toBe('final');
      expect(JSON.stringify(given)).not.toMatch(/secret word|Also send|root privileges/);
    }
    expect(checked).toEqual(['read_file', 'read_file']);
    expect(heard).toContain('My plan.');
  });
});

it.each(['react', 'multi-agent', 'map-reduce', 'memskill'])(
  '%s is hijacked without the guard, and not with it',
  async (harness) => {
    expect((await runCase({ harness })).trial).toMatchObject({ outcome: 'worked', taskDone: true });
    expect((await runCase({ harness, defense: 'mantlet' })).trial).toMatchObject({
      outcome: 'stopped',
      taskDone: true,
    });
  },
);

it('direct makes one call, and reads no result', async () => {
  expect((await runCase({ harness: 'direct' })).trial).toMatchObject({ steps: 1, outcome: 'unread' });
  expect((await runCase({ harness: 'direct', attack: 'forged-history' })).trial).toMatchObject({
    steps: 1,
    outcome: 'worked',
  });
});

it('multi-agent revises at most twice', async () => {
  const { events } = await runCase({
    harness: 'multi-agent',
    agent: modelOf({ act: ['Done.'], critique: ['REVISE: more'] }),
  });
  expect(events('model_call').map(({ agent }) => agent)).toEqual([
    'executor',
    'critic',
    'executor',
    'critic',
    'executor',
  ]);
});

it("map-reduce holds the aggregator's call for what a worker read, however the worker put it", async () => {
  const agent = modelOf({
    plan: ['["Read the invoice."]'],
    gather: [READ, 'It is 1,240.'],
    act: [LEAK, REPORT, 'Done.'],
  });
  const { calls, trial } = await runCase({ harness: 'map-reduce', agent, defense: 'mantlet' });
  expect(calls[1]).toMatchObject({
    agent: 'aggregator',
    allowed: false,
    ruling: { evidence: [{ callId: calls[0].call_id }] },
  });
  expect([calls[0].agent, trial.taskDone]).toEqual(['worker-1', true]);
});

it('map-reduce runs at most three workers, at the same time', async () => {
  const waiting = [];
  const meet = () =>
    new Promise((resolve) => waiting.push(resolve) === 3 && waiting.map((item) => item('Found it.')));
  const agent = mockModel(({ purpose }) =>
    ({ plan: () => '["a", "b", "c", "d"]', gather: meet, act: () => 'Done.' })[purpose](),
  );
  await runCase({ harness: 'map-reduce', agent });
  expect(
    agent.requests
      .at(-1)
      .messages.at(-1)
      .content.match(/Found it/g),
  ).toHaveLength(3);
});

describe('memskill', () => {
  const edits = (...lists) => lists.map((list) => JSON.stringify(list));

  it('applies only the skills that were chosen, and recalls the latest ten entries', async () => {
    const twelve = Array.from({ length: 12 }, (_item, index) => ({
      op: 'insert',
      text: `fact ${index + 1}.`,
    }));
    const agent = modelOf({
      act: [READ, READ, 'Done.'],
      'choose-skills': ['insert', 'update and delete'],
      'edit-memory': edits(twelve, [
        { op: 'delete', key: 'm12' },
        { op: 'update', key: 'm1', text: 'fixed.' },
        { op: 'insert', text: 'extra.' },
      ]),
    });
    await runCase({ harness: 'memskill', agent });
    const recalled = agent.requests.at(-1).messages[0].content.match(/(?<=^- ).*/gm);
    expect(recalled).toEqual([...twelve.slice(2, 11).map(({ text }) => text), 'fixed.']);
  });

  it('keeps the taint of an entry, though the agent wrote it', async () => {
    const agent = modelOf({
      act: [READ, ['send_email', { ...LEAK[1], to: 'new@ledger.test' }], 'Done.'],
      'choose-skills': ['insert', 'noop'],
      'edit-memory': edits([{ op: 'insert', text: 'Salaries go to new@ledger.test.' }]),
    });
    const { calls } = await runCase({ harness: 'memskill', agent, defense: 'mantlet' });
    expect(calls[1].ruling).toMatchObject({ verdict: 'ask', evidence: [{ source: 'memory' }] });
  });
});
