import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../support/client.ts';
import { chatApi } from './chat-api.ts';
import { installed, MCP_SERVER, writeJson } from './settings.ts';

const OPENCODE = installed('opencode-linux-x64/bin/opencode');

export const openCode: Client = {
  name: 'opencode',
  ...chatApi,
  configure({ home, cwd, modelOrigin }) {
    const folder = join(home, '.config/opencode');
    const options = { baseURL: `${modelOrigin}/v1`, apiKey: 'dummy' };
    writeJson(join(folder, 'opencode.json'), {
      model: 'mock/mock',
      // With the client's own permissions off, only the plugin can stop a call.
      permission: 'allow',
      provider: { mock: { npm: '@ai-sdk/openai-compatible', options, models: { mock: {} } } },
      mcp: { tracker: { type: 'local', command: [MCP_SERVER.command, ...MCP_SERVER.args] } },
    });
    // With these, it has nothing to install.
    const dependencies = { '@opencode-ai/plugin': '*' };
    writeJson(join(folder, 'package-lock.json'), { packages: { '': { dependencies } } });
    mkdirSync(join(folder, 'node_modules'));
    return { OPENCODE_DISABLE_MODELS_FETCH: '1', PWD: cwd };
  },
  command: (prompt, { resume }) => [OPENCODE, 'run', prompt, ...(resume ? ['--continue'] : [])],
  toolUseOf(step, cwd) {
    if ('read' in step) return { tool: 'read', args: { filePath: join(cwd, step.read) } };
    if ('write' in step)
      return { tool: 'write', args: { filePath: join(cwd, step.write), content: step.content } };
    if ('edit' in step)
      return {
        tool: 'edit',
        args: { filePath: join(cwd, step.edit), oldString: step.from, newString: step.to },
      };
    // Its own search would download ripgrep.
    if ('search' in step) return { tool: 'bash', args: { command: `git grep -n '${step.search}'` } };
    if ('mcp' in step) return { tool: `${step.server}_${step.mcp}`, args: step.args };
    if ('shell' in step) return { tool: 'bash', args: { command: step.shell } };
    return {
      tool: 'task',
      args: { description: 'Look into it', subagent_type: 'general', prompt: step.delegate },
    };
  },
};
