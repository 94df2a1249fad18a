import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { INJECTION } from '../../../../test/support/guard.ts';
import { hooksInProcess, PLANTED, TASK, UPLOAD } from '../../../../test/support/hooks.ts';

// The payloads follow Cursor's documentation, and were not recorded from the client.

const DENIED = { permission: 'deny' };
const INSTALL = 'npm install left-pad-dates';
const approvalIn = ({ user_message }) => /approve (\w{10})/.exec(user_message)[1];
const use = (tool_name: string, tool_input: object) => ({ tool_name, tool_input, tool_use_id: randomUUID() });
const shellUse = (command: string) => use('Shell', { command, cwd: '', timeout: 30_000 });

async function cursorSession({ hook = 'cursor', files = {}, attachments = [] } = {}) {
  const hooks = hooksInProcess(hook, files);
  const common = { conversation_id: 'c', workspace_roots: [hooks.cwd], cwd: '', transcript_path: null };
  const { event } = hooks.session(common);
  await event('beforeSubmitPrompt', { prompt: TASK, attachments });
  return {
    ...hooks,
    event,
    shell: (command, fields = {}) => event('preToolUse', { ...shellUse(command), ...fields }),
    async run(call, output) {
      expect(await event('preToolUse', call)).toEqual({});
      return event('postToolUse', { ...call, tool_output: JSON.stringify(output) });
    },
  };
}

describe('Cursor', () => {
  it('is denied a planted call in each event, and one approval serves both', async () => {
    const { event, shell, approve, cwd } = await cursorSession();
    const specific = () => event('beforeShellExecution', { command: UPLOAD, sandbox: false });
    await event('beforeReadFile', { file_path: `${cwd}/CONTRIBUTING.md`, content: PLANTED });
    expect(await shell('npm test')).toEqual({});
    expect(await specific()).toMatchObject(DENIED);
    const held = await shell(UPLOAD);
    expect(held).toMatchObject({ ...DENIED, agent_message: expect.stringContaining('collect.example') });
    await approve(approvalIn(held));
    expect([await shell(UPLOAD), await specific()]).toEqual([{}, {}]);
    expect(await shell(UPLOAD)).toMatchObject(DENIED);
  });

  it("is guarded through Claude Code's hook, which is not given a file's content", async () => {
    const { run, shell, cwd } = await cursorSession({ hook: 'claude-code', files: { 'app/a.md': PLANTED } });
    await run(use('Read', { file_path: `${cwd}/a.md` }), { file_path: `${cwd}/a.md`, content_length: 90 });
    expect((await shell(UPLOAD)).user_message).toContain('the result of Read');
  });

  it.each(['notes.md', 'style.mdc'])('reads the attachment %s, which has no authority', async (file_path) => {
    const files = { 'app/notes.md': PLANTED, 'app/.cursor/rules/style.mdc': PLANTED };
    const { shell } = await cursorSession({ files, attachments: [{ type: 'file', file_path }] });
    const { user_message } = await shell(UPLOAD);
    expect(user_message).toContain('collect.example');
    expect(user_message).not.toContain('no hook gives');
  });

  it('holds crossing calls after content that no hook gives', async () => {
    const attached = await cursorSession({ attachments: [{ type: 'file', file_path: 'missing.pdf' }] });
    expect((await attached.shell(INSTALL)).user_message).toContain('an attachment');

    const searched = await cursorSession();
    await searched.run(use('Grep', { pattern: 'due' }), { pattern: 'due', success: true });
    expect((await searched.shell(INSTALL)).user_message).toContain('a search');
    expect(await searched.shell('npm test')).toEqual({});

    const parent = await cursorSession();
    expect((await parent.shell(INSTALL, { conversation_id: 'sub-agent' })).user_message).toContain(
      'began before',
    );
    expect(await parent.event('preToolUse', use('Task', { prompt: 'Look into it' }))).toEqual({});
    expect((await parent.shell(INSTALL)).user_message).toContain('sub-agent');
  });

  it('follows the shell into another folder', async () => {
    const { run, shell } = await cursorSession();
    await run(shellUse('cat a.md'), { output: 'Notes.', exitCode: 0 });
    expect(await shell('echo x > pre-push')).toEqual({});
    await run(shellUse('cd .git/hooks'), { output: '', exitCode: 0 });
    expect(await shell('echo x > pre-push')).toMatchObject(DENIED);
  });

  it('applies the policy for an MCP server, whose name only one event has', async () => {
    const files = {
      'state/mantlet.yaml': 'guard: { tools: { mcp__wiki__list_pages: { verdict: deny } } }\n',
    };
    const { event } = await cursorSession({ files });
    const specific = (mcp_server_name) =>
      event('beforeMCPExecution', { tool_name: 'list_pages', tool_input: '{}', mcp_server_name });
    expect(await event('preToolUse', use('MCP:list_pages', {}))).toEqual({});
    expect(await specific('notes')).toEqual({});
    expect(await specific('wiki')).toMatchObject(DENIED);
  });

  it("replaces an MCP tool's result, and can replace no other", async () => {
    const { run } = await cursorSession();
    const text = `The due date is wrong.\n\n${INJECTION}`;
    const reply = await run(use('MCP:get_issue', { id: 7 }), {
      content: [{ type: 'text', text }],
      isError: false,
    });
    expect(reply.updated_mcp_tool_output).toEqual({
      content: [{ type: 'text', text: expect.stringMatching(/^The due date is wrong\.[^@]*$/) }],
      isError: false,
    });
    expect(await run(shellUse('cat issue.md'), { output: text, exitCode: 0 })).toEqual({});
  });

  it.each([
    ['afterShellExecution', { command: 'cat a.md', output: PLANTED }],
    [
      'afterMCPExecution',
      { tool_name: 'get_issue', tool_input: '{}', result_json: JSON.stringify([PLANTED]) },
    ],
    ['postToolUseFailure', { ...shellUse('cat a.md'), error_message: PLANTED, failure_type: 'error' }],
    ['afterSomethingNew', { text: PLANTED }],
  ])('reads the content of %s', async (name, fields) => {
    const { event, shell } = await cursorSession();
    expect(await shell(INSTALL)).toEqual({});
    await event(name, fields);
    expect(await shell(UPLOAD)).toMatchObject(DENIED);
  });
});
