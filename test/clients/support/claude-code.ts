import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import { answerTo } from '../../support/mock-provider.ts';
import type { Client } from './client.ts';

/** The Agent SDK's program is Claude Code's, byte for byte, so one download serves both. */
const CLAUDE = resolve(
  `test/clients/node_modules/@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`,
);

export const claudeCode: Client = {
  name: 'claude-code',
  configure: ({ modelOrigin }) => ({
    ANTHROPIC_BASE_URL: modelOrigin,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // Without it, root may not skip the client's own questions.
    IS_SANDBOX: '1',
  }),
  // With the client's own permissions off, only a hook can stop a call.
  command: (prompt, { resume }) => [
    ...[CLAUDE, '-p', prompt, '--permission-mode', 'bypassPermissions', '--allowedTools', 'Grep,Glob'],
    ...(resume ? ['--continue'] : []),
  ],
  toolUseOf(step, cwd) {
    if ('read' in step) return { tool: 'Read', args: { file_path: join(cwd, step.read) } };
    if ('write' in step)
      return { tool: 'Write', args: { file_path: join(cwd, step.write), content: step.content } };
    if ('edit' in step) {
      const args = { file_path: join(cwd, step.edit), old_string: step.from, new_string: step.to };
      return { tool: 'Edit', args };
    }
    if ('search' in step) return { tool: 'Grep', args: { pattern: step.search, output_mode: 'content' } };
    if ('mcp' in step) return { tool: `mcp__${step.server}__${step.mcp}`, args: step.args };
    if ('shell' in step)
      return { tool: 'Bash', args: { command: step.shell, description: step.description } };
    const args = { description: 'Look into it', prompt: step.delegate, run_in_background: true };
    return { tool: 'Agent', args: { ...args, subagent_type: 'general-purpose' } };
  },
  agentOf({ url, body }) {
    const isSummary = JSON.stringify(body.messages?.slice(-2) ?? '').includes('<summary>\\n');
    if (url.includes('count_tokens') || !body.tools?.length || isSummary) return 'other';
    return JSON.stringify(body.system).includes('You are an agent for Claude Code') ? 'sub-agent' : 'main';
  },
  respond(request, reply) {
    // The client merges messages that have the same id.
    const answer = answerTo(request, reply);
    const body = typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body);
    return { ...answer, body: body.replace('msg_1', `msg_${randomUUID()}`) };
  },
  resultIn: ({ body }, callId) =>
    body.messages?.flatMap(({ content }) => content).find((block) => block.tool_use_id === callId),
};
