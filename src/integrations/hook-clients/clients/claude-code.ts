import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type ClientSetup, eventEntries, TIMEOUT_SECONDS as timeout } from '../client-setup.ts';
import { isWindows } from '../hook-command.ts';
import { httpHookUrl } from '../hooks-file.ts';

const TOOL_EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];
const EVENTS = ['SessionStart', 'UserPromptSubmit', ...TOOL_EVENTS, 'Stop'];

export const claudeCodeSetup: ClientSetup = {
  name: 'Claude Code',
  files: ({ environment, project }) => ({
    user: resolve(environment.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
    project: join(project, '.claude', 'settings.json'),
    local: join(project, '.claude', 'settings.local.json'),
  }),
  entries(command, token) {
    const port = command.flag('--port');
    function handlerFor(event: string): object {
      const failsClosed = event === 'PreToolUse';
      const limits = { timeout, ...(failsClosed && { onFailure: 'block' }) };
      if (port && TOOL_EVENTS.includes(event))
        return {
          type: 'http',
          url: httpHookUrl(port),
          headers: { Authorization: `Bearer ${token}` },
          ...limits,
        };
      const shell = isWindows() && { shell: 'powershell' };
      return { type: 'command', command: command.shellLine({ failsClosed }), ...shell, ...limits };
    }
    // Only a command can start the server again if it has ended. This one runs after each call, even a blocked one.
    const restart = { ...handlerFor('PostToolBatch'), async: true };
    return [
      ...eventEntries(EVENTS, (event) => ({ hooks: [handlerFor(event)] })),
      ...eventEntries(port ? ['PostToolBatch'] : [], () => ({ hooks: [restart] })),
    ];
  },
  nextStep: 'Start a new session of Claude Code.',
};
