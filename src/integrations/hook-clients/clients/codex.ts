import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type ClientSetup, eventEntries, TIMEOUT_SECONDS as timeout } from '../client-setup.ts';

const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop'];

export const codexSetup: ClientSetup = {
  name: 'Codex',
  files: ({ environment, project }) => ({
    user: resolve(environment.CODEX_HOME || join(homedir(), '.codex'), 'hooks.json'),
    project: join(project, '.codex', 'hooks.json'),
  }),
  entries: (command) =>
    eventEntries(EVENTS, (event) => {
      const failsClosed = event === 'PreToolUse';
      const handler = { type: 'command', command: command.shellLine({ failsClosed }), timeout };
      return { hooks: [{ ...handler, ...(failsClosed && { onFailure: 'block' }) }] };
    }),
  nextStep: "Start Codex, type /hooks, and trust each of Mantlet's hooks. Until then, Codex skips them.",
};
