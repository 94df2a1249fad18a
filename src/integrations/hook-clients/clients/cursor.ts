import { homedir } from 'node:os';
import { join } from 'node:path';
import { byPlatform, readClientSettings } from '../../client-settings/index.ts';
import { type ClientSetup, eventEntries, TIMEOUT_SECONDS as timeout, warning } from '../client-setup.ts';

const CALL_EVENTS = ['preToolUse', 'beforeShellExecution', 'beforeMCPExecution', 'beforeReadFile'];
const EVENTS = [
  'sessionStart',
  'beforeSubmitPrompt',
  ...CALL_EVENTS,
  'postToolUse',
  'postToolUseFailure',
  'afterAgentResponse',
];

const userFolder = (): string => join(homedir(), '.cursor');

export const cursorSetup: ClientSetup = {
  name: 'Cursor',
  folder: userFolder,
  files({ project }) {
    const system = byPlatform({
      darwin: '/Library/Application Support/Cursor',
      win32: 'C:\\ProgramData\\Cursor',
      other: '/etc/cursor',
    });
    return {
      user: join(userFolder(), 'hooks.json'),
      project: join(project, '.cursor', 'hooks.json'),
      managed: join(system, 'hooks.json'),
    };
  },
  template: { version: 1 },

  entries: (command) =>
    eventEntries(EVENTS, (event) => {
      const failsClosed = CALL_EVENTS.includes(event);
      return {
        command: command.shellLine({ failsClosed }),
        timeout,
        ...(failsClosed && { failClosed: true }),
      };
    }),

  async *findSwitches({ file }) {
    if ((await readClientSettings(file)).values.version === undefined)
      yield warning(`${file} has no "version", so Cursor may skip it.`, 'Add "version": 1.');
  },

  idleEvent: { hook_event_name: 'stop', conversation_id: 'doctor' },
  hasDialog: false,
  limits: [
    'only the results of MCP tools can be filtered',
    'these hooks follow its documentation, and have not been tried with Cursor itself',
  ],
};
