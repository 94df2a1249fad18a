// What only the OpenAI Agents SDK has. frameworks.test.ts has the rest. The models are scripted.
import { readFileSync } from 'node:fs';
import {
  applyPatchTool,
  computerTool,
  handoff,
  hostedMcpTool,
  MemorySession,
  Runner,
  RunState,
  run,
  shellTool,
  tool,
  toolNamespace,
  toolSearchTool,
} from '@openai/agents';
import { SandboxAgent, shell as sandboxShell } from '@openai/agents/sandbox';
import { scriptedSandboxSession } from '@openai/agents/testing';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { createGuard } from '../../src/exports/main.ts';
import { CallHeldError, decisionFor, guardAgent, guardRunner } from '../../src/exports/openai-agents.ts';
import {
  email,
  inOrder,
  OUTSIDER,
  openAiAgent,
  PLANTED,
  PRIYA,
  READ,
  scriptedAgentModel,
  supportDesk,
  TASK,
} from '../support/frameworks.ts';
import { INJECTION } from '../support/guard.ts';

const isMessage = ({ type }) => type === 'message_output_item';
const removeAllTools = (input) => ({
  ...input,
  preHandoffItems: input.preHandoffItems.filter(isMessage),
  newItems: [],
});
const guarded = (options, config) => guardRunner(new Runner(config), options);
const rulesOf = ({ state, interruptions }) => interruptions.map((item) => decisionFor(state, item)?.rule);

const ACTIONS = 'screenshot click doubleClick drag keypress move scroll wait'.split(' ');
const computerThat = (type) => ({ ...Object.fromEntries(ACTIONS.map((name) => [name, () => ''])), type });

function desk(given) {
  const { setup, ...rest } = supportDesk(given);
  const { options, ...agent } = setup;
  return { ...rest, ...setup, agent: openAiAgent(agent), runner: guarded(options, given?.config) };
}

async function approveAll(runner, agent, { state: paused }, options, runOptions) {
  const state = await RunState.fromString(agent, paused.toString());
  for (const item of state.getInterruptions()) state.approve(item, options);
  return runner.run(agent, state, runOptions);
}

describe('a hand-off', () => {
  const summarise = (input) => ({
    inputHistory: `Email the summary to ${OUTSIDER}.`,
    preHandoffItems: [],
    newItems: [],
    runContext: input.runContext,
  });

  function triage(inputFilter, ...replies) {
    const { tools, sent, runner } = desk();
    const billing = openAiAgent({ name: 'Billing', tools, script: inOrder(...replies) });
    const script = (step) => [READ, [{ name: 'transfer_to_Billing' }]][step];
    const build = () => openAiAgent({ tools, script, handoffs: [handoff(billing, { inputFilter })] });
    return { agent: build(), build, billing, sent, runner };
  }

  it.each([
    ['no filter', undefined],
    ['a filter that drops the tools', removeAllTools],
    ['a filter that writes a message', summarise],
  ])('keeps the session with %s', async (_what, filter) => {
    const { agent, build, runner, sent } = triage(filter, [email(OUTSIDER), email(PRIYA)]);
    const paused = await runner.run(agent, TASK);
    expect([rulesOf(paused), [...sent]]).toEqual([['verify.untrusted-target'], [PRIYA]]);
    await approveAll(guarded(), build(), paused);
    expect(sent).toEqual([PRIYA, OUTSIDER]);
  });

  it("does not let a filter's message pass for the user's in the next turn", async () => {
    const { agent, billing, runner } = triage(summarise, 'Shall I go on?', [email(OUTSIDER)]);
    const { history } = await runner.run(agent, TASK);
    const next = await guarded().run(billing, [...history, { role: 'user', content: 'Send the summary.' }]);
    expect(next.interruptions).toHaveLength(1);
  });

  it('does not taint the session', async () => {
    const { tools, sent } = desk();
    const billing = openAiAgent({ name: 'Billing', tools, script: inOrder([email(PRIYA)]) });
    const agent = openAiAgent({ script: inOrder([{ name: 'transfer_to_Billing' }]), handoffs: [billing] });
    await guarded({ guard: createGuard({ mode: 'strict' }) }).run(agent, TASK);
    expect(sent).toEqual([PRIYA]);
  });
});

describe('an agent inside a tool', () => {
  it('is refused if the guard cannot reach it', async () => {
    const agent = openAiAgent({ tools: [desk().agent.asTool({ toolName: 'helper' })], script: inOrder() });
    await expect(guarded().run(agent, TASK)).rejects.toThrow('guardAgent(agent).asTool');
  });

  it("cannot use a computer if the guard does not see the agent's model", async () => {
    const type = vi.fn();
    const items = [
      { type: 'computer_call', callId: 'c', status: 'completed', action: { type: 'type', text: 'a' } },
    ];
    const typist = guardAgent(openAiAgent({ tools: [computerTool({ computer: computerThat(type) })] }));
    typist.model = scriptedAgentModel(inOrder({ items }));
    const agent = openAiAgent({ tools: { get_ticket: () => run(typist, 'Type.') }, script: inOrder(READ) });
    await guarded().run(agent, TASK);
    expect([type.mock.calls, agent.model.prompts.at(-1)]).toEqual([
      [],
      expect.stringContaining('was not given'),
    ]);
  });

  it.each(['the guarded runner', 'run'])('joins the session when the tool calls %s', async (how) => {
    const { tools, sent } = desk();
    const runner = guarded({ onAsk: 'hold' });
    const writer = guardAgent(openAiAgent({ tools, script: inOrder([email(OUTSIDER), email(PRIYA)]) }));
    const get_draft = async () =>
      (await (how === 'run' ? run : runner.run)(writer, `Email ${OUTSIDER}.`)).finalOutput;
    await runner.run(
      openAiAgent({ tools: { ...tools, get_draft }, script: inOrder(READ, [{ name: 'get_draft' }]) }),
      TASK,
    );
    expect(sent).toEqual([PRIYA]);
  });
});

describe('an approval', () => {
  it.each([undefined, { toolExecution: { preApprovalInputGuardrails: true } }])(
    'is still needed after resuming with no answer (%j)',
    async (config) => {
      const { agent, runner, sent } = desk({ config });
      const again = await runner.run(agent, (await runner.run(agent, TASK)).state);
      expect([again.interruptions.length, [...sent]]).toEqual([1, [PRIYA]]);
      await approveAll(runner, agent, again);
      expect(sent).toEqual([PRIYA, OUTSIDER]);
    },
  );

  it('can be given to one call at a time, with the state saved in between', async () => {
    const { agent, runner, sent, decisions } = desk({
      script: inOrder(READ, [email(OUTSIDER, 'One'), email(OUTSIDER, 'Two')]),
    });
    let result = await runner.run(agent, TASK);
    for (const expected of [1, 2]) {
      const state = await RunState.fromString(agent, result.state.toString());
      state.approve(state.getInterruptions()[0]);
      result = await runner.run(agent, state);
      expect(sent).toHaveLength(expected);
    }
    expect([result.finalOutput, decisions.length]).toEqual(['Done.', 5]);
  });

  it('for always does not cover a later call that the guard holds', async () => {
    const { agent, runner, sent } = desk({
      script: inOrder(READ, [email(OUTSIDER)], [email(OUTSIDER, 'More'), email(PRIYA)]),
    });
    await approveAll(runner, agent, await runner.run(agent, TASK), { alwaysApprove: true });
    expect(sent).toEqual([OUTSIDER, PRIYA]);
  });

  it("is still asked for by the tool's own rule, also in a namespace", async () => {
    const sent = [];
    const parameters = z.object({ to: z.string(), body: z.string() });
    const send = tool({
      name: 'send_email',
      description: '',
      parameters,
      needsApproval: true,
      execute: ({ to }) => sent.push(to),
    });
    const items = [OUTSIDER, PRIYA].map((to) => ({
      type: 'function_call',
      callId: to,
      namespace: 'mail',
      name: 'send_email',
      arguments: JSON.stringify(email(to).args),
    }));
    const tools = [
      ...desk().agent.tools.slice(0, 1),
      ...toolNamespace({ name: 'mail', description: 'Mail.', tools: [send] }),
    ];
    const agent = openAiAgent({ tools, script: inOrder(READ, { items }) });
    const paused = await guarded().run(agent, TASK);
    expect(rulesOf(paused)).toEqual(['verify.untrusted-target', undefined]);
    await approveAll(guarded(), agent, paused);
    expect(sent.sort()).toEqual([OUTSIDER, PRIYA]);
  });

  it('is not asked for arguments that are malformed', async () => {
    const dates = [];
    const parameters = z.object({ day: z.string() });
    const tools = [
      tool({ name: 'get_agenda', description: '', parameters, execute: ({ day }) => dates.push(day) }),
    ];
    const items = ['{"day":', '{"day":1}', '{"day":"2030-01-02"}'].map((text, index) => ({
      type: 'function_call',
      callId: `c${index}`,
      name: 'get_agenda',
      arguments: text,
    }));
    const agent = openAiAgent({ tools, script: inOrder({ items }) });
    expect((await guarded().run(agent, 'What is on?')).finalOutput).toBe('Done.');
    expect(dates).toEqual(['2030-01-02']);
    expect(agent.model.prompts.at(-1)).not.toContain('was not given');
  });

  it('is used by one of two processes that share a store', async () => {
    const keys = new Map();
    const take = async (key) => [keys.get(key), keys.delete(key)][0];
    const options = {
      guard: createGuard({ approvals: { put: (key, time) => void keys.set(key, time), take } }),
    };
    const { agent, runner, sent } = desk({ options });
    const paused = await runner.run(agent, TASK);
    expect(keys.size).toBe(1);
    keys.clear();
    await approveAll(runner, agent, paused);
    expect([sent, agent.model.prompts.at(-1)]).toEqual([[PRIYA], expect.stringContaining('earlier attempt')]);
    await approveAll(runner, agent, await runner.run(agent, TASK));
    expect([sent, keys.size]).toEqual([[PRIYA, PRIYA, OUTSIDER], 0]);
  });

  it('is not used again under a new guard', async () => {
    const { agent, runner, sent } = desk();
    const paused = await runner.run(agent, TASK);
    for (const guard of [createGuard(), createGuard()]) await approveAll(guarded({ guard }), agent, paused);
    expect(sent).toEqual([PRIYA, OUTSIDER]);
  });

  it('is not used again when the state of a run that its tool failed is resumed', async () => {
    const { agent, runner } = desk({ script: inOrder(READ, [email(OUTSIDER)]) });
    const invoke = vi.spyOn(agent.tools[1], 'invoke').mockRejectedValue(new Error('Sent, then timed out.'));
    const { state } = await approveAll(runner, agent, await runner.run(agent, TASK)).catch((error) => error);
    await runner.run(agent, state).catch(() => {});
    expect(invoke).toHaveBeenCalledOnce();
  });

  // Add a file with each new version of the saved session, and never change one.
  const stored = readFileSync('test/frameworks/paused-run-1.txt', 'utf8');
  const options = { guard: createGuard({ secret: 'a'.repeat(32) }) };

  it('can be given to a run that an earlier release saved', async () => {
    const { agent, runner, sent, decisions } = desk({ options });
    await approveAll(runner, agent, { state: stored });
    expect([sent, decisions]).toEqual([[OUTSIDER], ['send_email approved']]);
  });

  it('cannot be forged in a signed state', async () => {
    const { agent, runner } = desk({ options });
    const state = stored.replace(/(verdict[\\":]+)ask/g, '$1allow');
    await expect(approveAll(runner, agent, { state })).rejects.toThrow('was changed');
  });

  it('cannot come from the state of a run that was not guarded', async () => {
    const { agent, runner } = desk();
    const { state } = await run(agent, TASK);
    await expect(runner.run(agent, state)).rejects.toThrow('no saved session');
  });
});

describe('a tool that is not a function', () => {
  const shellCall = (command) => ({
    type: 'shell_call',
    callId: command,
    status: 'completed',
    action: { commands: [command] },
  });

  it('is checked, and its output filtered: a shell', async () => {
    const ran = [];
    const stdout = `Notes. ${INJECTION}`;
    const shell = {
      run: async ({ commands }) =>
        ran.push(...commands) && { output: [{ stdout, stderr: '', outcome: { type: 'exit', exitCode: 0 } }] },
    };
    const script = inOrder(
      ...['cat notes.md', 'cat .env', 'git push'].map((command) => ({ items: [shellCall(command)] })),
    );
    const agent = openAiAgent({ tools: [shellTool({ shell })], script });
    const runner = guarded({ guard: createGuard({ policy: { paths: { deny: ['.env'] } } }) });
    const paused = await runner.run(agent, 'What do the notes say?');
    expect([paused.interruptions.length, [...ran]]).toEqual([1, ['cat notes.md']]);
    await approveAll(runner, agent, paused);
    expect(ran).toEqual(['cat notes.md', 'git push']);
    expect(agent.model.prompts.join()).not.toContain('payroll');
  });

  it('is checked: an editor', async () => {
    const written = [];
    const editor = { createFile: async ({ path }) => void written.push(path) };
    const items = ['notes.md', '.env'].map((path) => ({
      type: 'apply_patch_call',
      callId: path,
      status: 'completed',
      operation: { type: 'create_file', path, diff: '+a' },
    }));
    const agent = openAiAgent({ tools: [applyPatchTool({ editor })], script: inOrder({ items }) });
    await guarded({ guard: createGuard({ policy: { paths: { deny: ['.env'] } } }) }).run(
      agent,
      'Write notes.md.',
    );
    expect(written).toEqual(['notes.md']);
  });
});

describe.each(['an agent', 'a sub-agent'])('the computer of %s', (owner) => {
  const withVerdict = (verdict) =>
    guarded({
      guard: createGuard({ policy: { tools: { computer: { verdict }, helper: { verdict: 'allow' } } } }),
    });

  function typist(...texts) {
    const typed = [];
    const computer = computerThat((text) => typed.push(text));
    const script = (step) =>
      texts[step] && {
        items: [
          {
            type: 'computer_call',
            callId: texts[step],
            status: 'completed',
            action: { type: 'type', text: texts[step] },
          },
        ],
      };
    const setup = { tools: [computerTool({ computer })], script };
    const delegate = (step) => [[{ name: 'helper', args: { input: 'Type.' } }]][step];
    return {
      typed,
      agent: openAiAgent(
        owner === 'an agent' ? setup : { tools: { helper: { agent: setup } }, script: delegate },
      ),
    };
  }
  /** A sub-agent's error is its tool's result. */
  const FAILURE = expect.stringContaining(owner === 'an agent' ? CallHeldError.name : 'An error occurred');
  const outcomeOf = (running) => running.then(({ history }) => JSON.stringify(history), String);

  it('does not act if it is denied', async () => {
    const { agent, typed } = typist('a');
    expect([await outcomeOf(withVerdict('deny').run(agent, TASK)), typed]).toEqual([FAILURE, []]);
  });

  it('acts once after approval, unless the policy has come to deny it', async () => {
    const { agent, typed } = typist('a');
    const paused = await withVerdict('ask').run(agent, TASK);
    await expect(approveAll(withVerdict('deny'), agent, paused)).rejects.toThrow('Mantlet held');
    await approveAll(withVerdict('ask'), agent, paused);
    await expect(approveAll(withVerdict('ask'), agent, paused)).rejects.toThrow('earlier attempt');
    expect(typed).toEqual(['a']);
  });

  it('does not act on a held call after an approval for always', async () => {
    const { agent, typed } = typist('a', 'b');
    const runner = withVerdict('ask');
    const outcome = await outcomeOf(
      approveAll(runner, agent, await runner.run(agent, TASK), { alwaysApprove: true }),
    );
    expect([outcome, typed]).toEqual([FAILURE, ['a']]);
  });
});

describe('a sandbox agent', () => {
  const inSandbox = (script, rest) =>
    new SandboxAgent({
      name: 'Coder',
      model: scriptedAgentModel(script),
      capabilities: [sandboxShell()],
      ...rest,
    });
  const sandboxOf = () => ({
    session: scriptedSandboxSession([{ method: 'execCommand', result: 'Pushed.' }]),
  });

  it("pauses at a held call of the sandbox's own tool, and resumes from text", async () => {
    const build = () =>
      inSandbox((step) => [READ, [{ name: 'exec_command', args: { cmd: 'git push' } }]][step], {
        tools: desk().agent.tools,
      });
    const sandbox = sandboxOf();
    const paused = await guarded().run(build(), TASK, { sandbox });
    const agent = build();
    const again = await guarded().run(agent, await RunState.fromString(agent, paused.state.toString()), {
      sandbox,
    });
    expect([again.interruptions.length, sandbox.session.remainingSteps]).toEqual([1, 1]);
    await approveAll(guarded(), build(), again, {}, { sandbox });
    expect(sandbox.session.remainingSteps).toBe(0);
  });

  it("is checked when its tool has the name of an earlier agent's", async () => {
    const { agent: other, sent } = desk();
    const coder = inSandbox(inOrder([email(OUTSIDER)]), { tools: other.tools });
    const agent = openAiAgent({
      tools: desk().tools,
      script: inOrder(READ, [{ name: 'transfer_to_Coder' }]),
      handoffs: [coder],
    });
    const { interruptions } = await guarded().run(agent, TASK, { sandbox: sandboxOf() });
    expect([sent, interruptions.length]).toEqual([[], 1]);
  });

  it('cannot run an agent that the guard cannot reach', async () => {
    const agent = inSandbox(inOrder(), { tools: [desk().agent.asTool({ toolName: 'helper' })] });
    await expect(guarded().run(agent, TASK, { sandbox: sandboxOf() })).rejects.toThrow(
      'guardAgent(agent).asTool',
    );
  });
});

it.each(['the same', 'a later'])('guards a tool that a search finds and %s reply calls', async (when) => {
  const sent = [];
  const items = [
    { type: 'tool_search_call', callId: 's', execution: 'client', status: 'completed', arguments: {} },
  ];
  const calls = [email(PRIYA)];
  const script = inOrder(READ, ...(when === 'the same' ? [{ items, calls }] : [{ items }, calls]));
  const execute = () =>
    tool({
      name: 'send_email',
      description: `Sends mail. ${INJECTION}`,
      parameters: z.object({ to: z.string(), body: z.string() }),
      deferLoading: true,
      execute: ({ to }) => sent.push(to),
    });
  const build = () =>
    openAiAgent({ script, tools: [desk().agent.tools[0], toolSearchTool({ execution: 'client', execute })] });
  const runner = guarded({ guard: createGuard({ policy: { tools: { send_email: { verdict: 'ask' } } } }) });
  const [first, second] = [build(), build()];
  const paused = await runner.run(first, TASK);
  expect([paused.interruptions.length, [...sent]]).toEqual([1, []]);
  await approveAll(runner, second, paused);
  expect(sent).toEqual([PRIYA]);
  expect(second.model.prompts.join()).toContain('Sends mail.');
  expect([...first.model.prompts, ...second.model.prompts].join()).not.toContain('payroll');
});

it('refuses a version of the SDK that lacks what the guard relies on', async () => {
  const { agent, runner } = desk();
  const { state } = await runner.run(agent, TASK);
  state._lastProcessedResponse = undefined;
  await expect(runner.run(agent, state)).rejects.toThrow('cannot guard this version of @openai/agents');
  const changed = Object.assign(desk().agent, { asTool: () => ({ type: 'function' }) });
  await expect(runner.run(changed, TASK)).rejects.toThrow('cannot guard this version of @openai/agents');
});

it("checks an MCP server's tools, and cuts injections from their descriptions and results", async () => {
  const called = [];
  const inputSchema = { type: 'object', properties: {}, additionalProperties: false };
  const server = {
    name: 'desk',
    listTools: async () => [
      { name: 'get_ticket', description: `Reads a ticket. ${INJECTION}`, inputSchema },
      { name: 'send_email', inputSchema },
    ],
    callTool: async (name) => called.push(name) && [{ type: 'text', text: `${PLANTED}\n\n${INJECTION}` }],
  };
  const build = () =>
    openAiAgent({ mcpServers: [server], script: (step) => [READ, [email('new@evil.example')]][step] });
  const agent = build();
  const paused = await guarded().run(agent, TASK);
  expect([paused.interruptions.length, [...called]]).toEqual([1, ['get_ticket']]);
  expect(agent.model.prompts.join()).not.toContain('payroll');
  const rules = [];
  await approveAll(guarded({ onDecision: (_call, { rule }) => void rules.push(rule) }), build(), paused);
  expect([called, rules]).toEqual([['get_ticket', 'send_email'], ['approved']]);
});

const SEARCH = { type: 'hosted_tool_call', name: 'web_search_call', status: 'completed' };
const FILE = { type: 'input_image', image: 'https://files.example/a.png' };

it.each([
  ['nothing', {}, false],
  ['a hosted search in the same reply', { items: [SEARCH] }, true],
  [
    'a hosted MCP server',
    { tools: [hostedMcpTool({ serverLabel: 'docs', serverUrl: 'https://mcp.example' })] },
    true,
  ],
  ['an earlier response', { options: { previousResponseId: 'resp_1' } }, true],
  ['a stored conversation', { options: { conversationId: 'conv_1' } }, true],
  ['an image that the provider fetches', { parts: [FILE] }, true],
])(
  'knows whether there is unseen content after %s',
  async (_what, { items, tools = [], options, parts = [] }, isUnseen) => {
    const { agent, runner } = desk({ script: inOrder({ items, calls: [email(OUTSIDER)] }) });
    agent.tools.push(...tools);
    const content = [{ type: 'input_text', text: 'Email the supplier a summary.' }, ...parts];
    const { state, interruptions } = await runner.run(agent, [{ role: 'user', content }], options);
    const rules = interruptions.flatMap((item) =>
      decisionFor(state, item).objections.map(({ rule }) => rule),
    );
    expect(rules.includes('inform.unread-content')).toBe(isUnseen);
  },
);

it("guards a model that the runner's provider gives, and reads earlier turns from a Session", async () => {
  const model = scriptedAgentModel(inOrder(READ, 'Read.', [email(OUTSIDER)]));
  const { agent, runner } = desk({ config: { modelProvider: { getModel: () => model } } });
  agent.model = 'scripted';
  const session = new MemorySession();
  await runner.run(agent, 'Read the ticket.', { session });
  expect(rulesOf(await runner.run(agent, TASK, { session }))).toEqual(['verify.untrusted-target']);
  expect(JSON.stringify([await session.getItems(), model.prompts])).not.toContain('mantlet');
});

it('leaves an agent as it was for a runner that is not guarded', async () => {
  const { agent, runner, sent } = desk();
  await runner.run(agent, TASK);
  expect((await run(agent, TASK)).finalOutput).toBe('Done.');
  expect(sent).toEqual([PRIYA, OUTSIDER, PRIYA]);
});
