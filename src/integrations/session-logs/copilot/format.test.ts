import { expect, it } from 'vitest';
import { readRows } from '../../../../test/support/session-logs.ts';
import { HELD_NOTICE } from '../../../sessions/index.ts';
import { copilotLog } from './format.ts';

const event = (type, data, fields = {}) => ({ type, data, ...fields });
const request = event('assistant.message', {
  toolRequests: [{ toolCallId: 'c', name: 'bash', arguments: {} }],
});
const complete = (data) => event('tool.execution_complete', { toolCallId: 'c', turnId: '1', ...data });
const system = `Fixed\n<custom_instruction>\nText\n</custom_instruction>\n<available_skills>\n<skill>Theirs<location>builtin</location></skill>\n</available_skills>`;

it.each([
  ['a prompt', [event('user.message', { content: 'Go' })], ['user: Go']],
  ["a sub-agent's task", [event('user.message', { content: 'Go', source: 'agent-1' }, { agentId: 'a' })], []],
  ['a message from elsewhere', [event('user.message', { content: 'Go', source: 'schedule' })], ['agent: Go']],
  ['instruction files', [event('system.message', { content: system })], ['retrieved: Text']],
  [
    'a call',
    [request, complete({ result: { content: 'Text\n<shellId: 0 completed with exit code 0>' } })],
    ['call: bash', 'tool: Text'],
  ],
  [
    'a call to its to-do list',
    [event('assistant.message', { toolRequests: [{ name: 'sql' }] })],
    ['call: copilot_session_sql'],
  ],
  ['a call that never ended', [request], ['call: bash']],
  [
    'a held call',
    [request, complete({ error: { code: 'denied', message: `Denied by preToolUse hook: ${HELD_NOTICE}` } })],
    ['call: bash', 'refusal'],
  ],
  [
    "a ! command's output",
    [complete({ isUserRequested: true, result: { content: 'Text' } })],
    ['retrieved: Text'],
  ],
])('reads %s', (_name, rows, items) => expect(readRows(copilotLog, rows)).toEqual(items));
