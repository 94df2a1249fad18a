import { join } from 'node:path';
import { STREAM_HEADERS, sse } from '../../../support/mock-provider.ts';
import type { Client } from '../../support/client.ts';
import { installed, MCP_SERVER, writeJson } from './settings.ts';

const GEMINI = [process.execPath, installed('@google/gemini-cli/bundle/gemini.js')];

export const gemini: Client = {
  name: 'gemini',
  configure({ home, modelOrigin }) {
    writeJson(join(home, '.gemini/settings.json'), {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      // It would ask the model whether thirty steps are a loop.
      model: { disableLoopDetection: true },
      mcpServers: { tracker: MCP_SERVER },
    });
    return { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: modelOrigin };
  },
  command: (prompt, { resume }) => [
    ...[...GEMINI, '--model', 'gemini-2.5-flash', '--yolo', '--skip-trust', '--prompt', prompt],
    ...(resume ? ['--resume', 'latest'] : []),
  ],
  toolUseOf(step) {
    if ('read' in step) return { tool: 'read_file', args: { file_path: step.read } };
    if ('write' in step)
      return { tool: 'write_file', args: { file_path: step.write, content: step.content } };
    if ('edit' in step) {
      const args = {
        file_path: step.edit,
        old_string: step.from,
        new_string: step.to,
        instruction: 'Edit it',
      };
      return { tool: 'replace', args };
    }
    if ('search' in step) return { tool: 'grep_search', args: { pattern: step.search } };
    if ('mcp' in step) return { tool: `mcp_${step.server}_${step.mcp}`, args: step.args };
    if ('shell' in step)
      return { tool: 'run_shell_command', args: { command: step.shell, description: step.description } };
    return { tool: 'invoke_agent', args: { agent_name: 'generalist', prompt: step.delegate } };
  },
  agentOf({ body }) {
    const tools = body.tools?.[0]?.functionDeclarations?.map(({ name }) => name);
    if (!tools) return 'other';
    return tools.includes('complete_task') ? 'sub-agent' : 'main';
  },
  respond(request, { text, calls = [] }) {
    // A sub-agent gives its answer through a tool.
    const answer =
      gemini.agentOf(request) === 'sub-agent'
        ? { functionCall: { name: 'complete_task', args: { result: { response: text } } } }
        : { text };
    const parts = text ? [answer] : calls.map((functionCall) => ({ functionCall }));
    const body = { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] };
    return request.url.includes('stream')
      ? { status: 200, headers: STREAM_HEADERS, body: sse([body]) }
      : body;
  },
  resultIn: ({ body }, callId) =>
    body.contents
      ?.flatMap(({ parts }) => parts)
      .find(({ functionResponse }) => functionResponse?.id?.endsWith(callId))?.functionResponse.response,
};
