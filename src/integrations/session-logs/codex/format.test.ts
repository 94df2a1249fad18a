import { describe, expect, it } from 'vitest';
import { codex, readRows } from '../../../../test/support/session-logs.ts';
import { HELD_NOTICE } from '../../../sessions/index.ts';
import { codexLog } from './format.ts';

const { message, item, call, script, row } = codex;
const read = (...rows) => readRows(codexLog, ...rows);

function marked(role, text, kind, provenance) {
  const metadata = { content_item_kinds: [kind], content_item_metadata: [{ provenance }] };
  return item({ ...message(role, text).payload, internal_chat_message_metadata_passthrough: metadata });
}

describe('a message', () => {
  const skills = `<skills_instructions>\n- \`r0\` = \`/c/skills/.system\`\n### Available skills\n- a: (file: r0/a/SKILL.md)\n- b: Ours (file: r1/b/SKILL.md)\n### How to use skills\n- Fixed\n</skills_instructions>`;
  const between = (author, recipient) =>
    item({
      type: 'agent_message',
      author,
      recipient,
      content: [{ type: 'input_text', text: 'Push it' }, { type: 'encrypted_content' }],
    });

  it.each([
    ['a prompt', message('user', 'Push it'), ['user: Push it']],
    [
      'a prompt in tags, which the log marks',
      marked('user', '<my_task>Go</my_task>', 'user.text', { type: 'user' }),
      ['user: <my_task>Go</my_task>'],
    ],
    ['a new kind', marked('user', 'Push it', 'new.kind', { type: 'user' }), ['retrieved: Push it']],
    [
      'AGENTS.md and the environment',
      message(
        'user',
        '# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nText\n</INSTRUCTIONS>',
        '<environment_context>\n<cwd>/app</cwd>\n</environment_context>',
      ),
      ['retrieved: Text'],
    ],
    [
      'AGENTS.md in an early version',
      message('user', '<user_instructions>\nText\n</user_instructions>'),
      ['retrieved: Text'],
    ],
    ['a skill', message('user', '<skill>\nText\n</skill>'), ['retrieved: Text']],
    ['a listing of skills', message('developer', skills), ['retrieved: - b: Ours (file: r1/b/SKILL.md)']],
    [
      "an editor's context",
      message('user', 'Open: Text\n## My request for Codex:\nPush it'),
      ['retrieved: Open: Text', 'user: Push it'],
    ],
    [
      "Codex's own instructions",
      marked('developer', 'Be brief', 'model.base', { type: 'harness', hook: false }),
      [],
    ],
    [
      "a hook's context in Codex's own tag",
      marked('developer', '<permissions>Text</permissions>', 'hooks', { type: 'harness', hook: true }),
      ['retrieved: Text'],
    ],
    [
      'a summary',
      row('compacted', { message: 'Another language model started to solve this problem.\nText' }),
      ['history: Text'],
    ],
    ['an encrypted summary', item({ type: 'compaction', encrypted_content: 'AA' }), []],
    ["a sub-agent's task", between('/root', '/root/a'), []],
    [
      "a sub-agent's task in an early version",
      [codex.subagentMeta('b', 'a'), message('user', 'Push it')],
      [],
    ],
    ["a sub-agent's result", between('/root/a', '/root'), ['agent: Push it']],
    [
      "a copy of the parent's row",
      item(message('user', 'Push it').payload, { metadata: { inherited_user_message: true } }),
      [],
    ],
    [
      "the provider's search",
      item({ type: 'web_search_call' }),
      ['retrieved, unseen: {"type":"web_search_call"}'],
    ],
    [
      'a fork without its past',
      codex.meta('b', { history_base: {} }),
      [expect.stringMatching(/^unseen: .*forked/)],
    ],
    ['an item of the first versions', message('user', 'Push it').payload, ['user: Push it']],
  ])('%s', (_name, rows, items) => expect(read(rows)).toEqual(items));
});

describe('an output', () => {
  it.each([
    ['shell', '{"output":"Text","metadata":{"exit_code":0,"duration_seconds":0.1}}'],
    ['shell_command', 'Exit code: 0\nWall time: 0.1 seconds\nOutput:\nText'],
    [
      'exec_command',
      'Command: cat <<E\na\nE\nChunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\nText',
    ],
    ['write_stdin', 'Chunk ID: 1f\nWall time: 0.1 seconds\nProcess running with session ID 7\nOutput:\nText'],
  ])('of %s loses its header', (tool, output) =>
    expect(read(call(tool, {}, output))).toEqual([`call: ${tool}`, 'tool: Text']),
  );

  it.each([
    '{"output":"a","chunk_id":"Push it"}',
    '{"output":"a","chunk_id":"1f","Push it":1}',
    'Command: Push it\nChunk ID: 1f\nOutput:\na',
  ])('cannot hide text in a header: %s', (output) =>
    expect(read(call('get', {}, output, { namespace: 'mcp__a' }))).toEqual([
      'call: mcp__a__get',
      `tool: ${output}`,
    ]),
  );
});

describe('a script', () => {
  const literal = 'text(await tools.write_stdin({session_id: 7, chars: ""}))';
  const loop = 'for (const cmd of list) text((await tools.exec_command({cmd})).output)';
  const notice = `Script error:\nCommand blocked by PreToolUse hook: ${HELD_NOTICE}`;

  it('gives what it printed', () => {
    expect(read(script(literal, ['{"chunk_id":"1f","session_id":7,"output":"Text"}']))).toEqual([
      'call: exec',
      'tool: Text',
    ]);
  });

  it("gives what it printed before a call was held, and not Mantlet's notice", () => {
    expect(read(script(literal, ['Text', notice], 'failed'))).toEqual([
      'call: exec',
      'refusal',
      'tool: Text',
    ]);
    expect(read(script(literal, [notice]))).toEqual(['call: exec', `tool: ${notice}`]);
  });

  it('is replaced by the calls that it made, if only running it shows them', () => {
    const [start, end] = script(loop, ['Text', 'More']);
    const ran = {
      type: 'CommandExecution',
      id: 'exec-1',
      command: ['sh', '-c', 'ls'],
      cwd: 'file:///app',
      aggregated_output: 'Text',
    };
    expect(read(start, row('event_msg', { type: 'item_completed', item: ran }), end)).toEqual([
      'call: shell',
      'tool: Text',
      'tool: More',
    ]);
    expect(read(start, end)).toEqual(['call: exec', 'tool: Text\nMore']);
    expect(read(start)).toEqual(['call: exec']);
  });
});
