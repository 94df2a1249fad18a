import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { STREAM_HEADERS, sse } from '../../support/mock-provider.ts';
import type { Client, Reply, ToolUse } from './client.ts';

const CODEX = [process.execPath, resolve('test/clients/node_modules/@openai/codex/bin/codex.js')];

/** Without these, each run waits seconds for hosts that it cannot reach. */
const OFFLINE = ['[analytics]', 'enabled = false', '[features]', 'plugins = false'];

/** Codex's default model calls its tools from JavaScript, inside the tool `exec`. */
export const codexScript = (source: string): ToolUse => ({ tool: 'exec', args: source });

const shell = (cmd: string) =>
  codexScript(`text((await tools.exec_command(${JSON.stringify({ cmd })})).output)`);
const marked = (mark: string, text: string) => text.replace(/\n$/, '').replace(/^/gm, mark);

function patch(...lines: string[]): ToolUse {
  const text = ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
  return codexScript(`text(await tools.apply_patch(${JSON.stringify(text)}))`);
}

function itemsOf({ text, calls = [] }: Reply): object[] {
  if (text) return [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }];
  return calls.map(({ id: call_id, args, ...names }) =>
    typeof args === 'string'
      ? { type: 'custom_tool_call', call_id, ...names, input: args }
      : { type: 'function_call', call_id, ...names, arguments: JSON.stringify(args) },
  );
}

export const codex: Client = {
  name: 'codex',
  configure({ home, modelOrigin }) {
    const provider = ['name = "mock"', `base_url = "${modelOrigin}/v1"`, 'env_key = "MOCK_KEY"'];
    mkdirSync(join(home, '.codex'), { recursive: true });
    writeFileSync(
      join(home, '.codex/config.toml'),
      ['model_provider = "mock"', ...OFFLINE, '[model_providers.mock]', ...provider, ''].join('\n'),
    );
    return { MOCK_KEY: 'dummy' };
  },
  // With the client's own sandbox off, only a hook can stop a call. A person trusts a hook in `/hooks`.
  command: (prompt, { resume }) => [
    ...[...CODEX, 'exec', '--sandbox', 'danger-full-access', '--dangerously-bypass-hook-trust'],
    ...(resume ? ['resume', '--last', prompt] : [prompt]),
  ],
  toolUseOf(step) {
    if ('read' in step) return shell(`sed -n '1,200p' ${step.read}`);
    if ('write' in step) return patch(`*** Add File: ${step.write}`, marked('+', step.content));
    if ('edit' in step)
      return patch(`*** Update File: ${step.edit}`, '@@', marked('-', step.from), marked('+', step.to));
    if ('search' in step) return shell(`rg -n '${step.search}' .`);
    if ('shell' in step) return shell(step.shell);
    if ('mcp' in step)
      return codexScript(`text(await tools.mcp__${step.server}__${step.mcp}(${JSON.stringify(step.args)}))`);
    const args = { task_name: 'helper', message: step.delegate };
    return { tool: 'spawn_agent', namespace: 'collaboration', args };
  },
  agentOf({ body }) {
    const turn = JSON.parse(body.client_metadata?.['x-codex-turn-metadata'] ?? '{}');
    if (turn.request_kind !== 'turn') return 'other';
    return turn.agent_name === '/root' ? 'main' : 'sub-agent';
  },
  respond(_request, reply) {
    const id = `resp_${randomUUID()}`;
    const output = itemsOf(reply).map((item, index) => ({ id: `item_${index}_${id}`, ...item }));
    const usage = { input_tokens: 5, output_tokens: 4, total_tokens: 9 };
    const events = [
      { type: 'response.created', response: { id, output: [] } },
      ...output.flatMap((item, output_index) =>
        ['added', 'done'].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
      ),
      { type: 'response.completed', response: { id, status: 'completed', output, usage } },
    ];
    return { status: 200, headers: STREAM_HEADERS, body: sse(events) };
  },
  resultIn: ({ body }, callId) => body.input?.find((item) => item.call_id === callId && item.output)?.output,
};
