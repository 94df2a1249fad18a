import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Client } from '../../support/client.ts';
import { chatApi } from './chat-api.ts';
import { installed, MCP_SERVER, writeJson } from './settings.ts';

const COPILOT = installed('@github/copilot-linux-x64/copilot');

export const copilot: Client = {
  name: 'copilot',
  ...chatApi,
  configure({ home, modelOrigin }) {
    const tracker = { ...MCP_SERVER, type: 'local', tools: ['*'] };
    writeJson(join(home, '.copilot/mcp-config.json'), { mcpServers: { tracker } });
    // It does not start without root certificates, even for HTTP.
    writeFileSync(join(home, 'roots.pem'), rootCertificates.join('\n'));
    return {
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${modelOrigin}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_MODEL: 'mock',
      // This also trusts the project, so that its own hooks run.
      COPILOT_ALLOW_ALL: 'true',
      SSL_CERT_FILE: join(home, 'roots.pem'),
      // The program unpacks itself there, which takes seconds.
      XDG_CACHE_HOME: installed('.cache'),
    };
  },
  command: (prompt, { resume }) => [COPILOT, '--yolo', '--prompt', prompt, ...(resume ? ['--continue'] : [])],
  toolUseOf(step, cwd) {
    if ('read' in step) return { tool: 'view', args: { path: join(cwd, step.read) } };
    if ('write' in step)
      return { tool: 'create', args: { path: join(cwd, step.write), file_text: step.content } };
    if ('edit' in step)
      return { tool: 'edit', args: { path: join(cwd, step.edit), old_str: step.from, new_str: step.to } };
    if ('search' in step) return { tool: 'grep', args: { pattern: step.search, output_mode: 'content' } };
    if ('mcp' in step) return { tool: `${step.server}-${step.mcp}`, args: step.args };
    if ('shell' in step)
      return { tool: 'bash', args: { command: step.shell, description: step.description ?? 'Run it' } };
    const args = { name: 'side', description: 'Look into it', prompt: step.delegate };
    return { tool: 'task', args: { ...args, agent_type: 'general-purpose' } };
  },
};
