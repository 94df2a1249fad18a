import { expect, it } from 'vitest';
import { readRows } from '../../../../test/support/session-logs.ts';
import { HELD_NOTICE } from '../../../sessions/index.ts';
import { geminiLog } from './format.ts';

const user = (text, fields = {}) => ({ type: 'user', content: [{ text }], ...fields });
function model(status, response?) {
  const call = {
    id: 'c',
    name: 'read_file',
    args: {},
    status,
    result: response && [{ functionResponse: { response } }],
  };
  return { id: 'm', type: 'gemini', content: '', toolCalls: [call] };
}
const done = model('success', { output: '<untrusted_context>\nText\n</untrusted_context>' });
const context =
  "<session_context>\nThe following are instructions provided by the tool server 'a':\nText\n</session_context>";

it.each([
  ['a prompt that is logged twice', [user('Go', { id: 'a' }), user('Go', { id: 'a' })], ['user: Go']],
  ["the session's context", [user(context)], ['retrieved: Text']],
  ['a custom command', [user('Text', { displayContent: [{ text: '/x' }] })], ['user: /x', 'retrieved: Text']],
  ["a sub-agent's task", [{ kind: 'subagent' }, user('Go')], []],
  ['a call as it changes', [model('scheduled'), done, done], ['call: read_file', 'tool: Text']],
  [
    'a held call',
    [model('error', { error: `Tool execution blocked: ${HELD_NOTICE}` })],
    ['call: read_file', 'refusal'],
  ],
  [
    'output that comes with results',
    [{ type: 'user', content: [{ text: 'User steering update: Text' }, { functionResponse: {} }] }],
    ['retrieved: User steering update: Text'],
  ],
  [
    'a whole session in one document',
    [{ messages: [{ type: 'user', content: 'Go' }, done] }],
    ['user: Go', 'call: read_file', 'tool: Text'],
  ],
])('reads %s', (_name, rows, items) => expect(readRows(geminiLog, rows)).toEqual(items));
