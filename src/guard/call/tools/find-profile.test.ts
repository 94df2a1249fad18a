import { describe, expect, it } from 'vitest';
import { wordSet } from '../../../util/index.ts';
import { AGENT_TOOLS } from './agent-tools.ts';
import { FILESYSTEM_TOOLS } from './file-tools.ts';
import { findProfile } from './find-profile.ts';
import { SERVERS } from './server-tools.ts';

describe('findProfile', () => {
  it.each([
    ['Read', 'read'],
    ['Edit', 'write'],
    ['Task', 'none'],
    ['WebFetch', 'fetch'],
    ['google_web_search', 'read'],
    ['create_issue', 'send'],
    ['mcp__work__create_issue', 'send'],
    ['mcp_github_create_issue', 'send'],
    ['mcp_work_create_issue', 'send'],
    ['github__push_files', 'send'],
    ['github.merge_pull_request', 'confirm'],
    ['github/create_branch', 'create'],
    ['github-mcp-server-get_file_contents', 'read'],
    ['mcp__filesystem__write_file', 'write'],
    ['filesystem_edit_file', 'write'],
    ['mcp__chrome-devtools__click', 'change'],
    ['mcp_chrome_devtools_fill', 'change'],
    ['mcp__plugin_playwright_playwright__browser_navigate', 'fetch'],
    ['mcp__postgres-prod__query', 'unknown'],
    ['mcp__fetch__fetch', 'fetch'],
    ['mcp__sequential-thinking__sequentialthinking', 'none'],
    ['mcp__context7__resolve-library-id', 'read'],
    ['mcp_context7_resolve_library_id', 'read'],
    ['mcp__time__convert_time', 'read'],
    ['mcp__playwright__browser_run_code_unsafe', 'unknown'],
    ['browser_drop', 'send'],
    ['browser_scroll', 'change'],
    ['CronDelete', 'none'],
    ['kill_terminal', 'none'],
    ['plan_exit', 'none'],
  ])('gives %s the effect %s', (tool, effect) => {
    expect(findProfile(tool)?.effect).toBe(effect);
  });

  it.each([
    'mcp__x__Task',
    'mcp__x__think',
    'x.finish',
    'TASK',
    'click',
    'query',
    'send_message',
    'mcp__bank__click',
    'mcp__drive__write_file',
    'mcp__remote-filesystem__write_file',
    'mcp_bank_pay_and_read_graph',
    'mcp_git_push_and_git_status',
    'pay_then_browser_click',
    'constructor',
    '__proto__',
    '',
    '_'.repeat(100_000),
  ])('has no profile for name %#', (tool) => {
    expect(findProfile(tool)).toBeUndefined();
  });

  it.each([
    ['Bash', 'command', 'command'],
    ['Edit', 'old_string', 'none'],
    ['edit', 'filePath', 'path'],
    ['edit', 'new_str', 'content'],
    ['apply_patch', 'command', 'patch'],
    ['str_replace_editor', 'command', 'none'],
    ['exec', 'input', 'tool-script'],
    ['mcp__github__create_or_update_file', 'path', 'target'],
    ['mcp__github__delete_file', 'path', 'target'],
    ['delete_file', 'path', 'target'],
    ['browser_file_upload', 'paths', 'source'],
    ['browser_take_screenshot', 'filename', 'output'],
    ['browser_evaluate', 'filename', 'output'],
    ['mcp__chrome-devtools__get_network_request', 'responseFilePath', 'output'],
    ['browser_click', 'target', 'none'],
    ['WebSearch', 'allowed_domains', 'none'],
    ['SendMessage', 'to', 'none'],
    ['send_to_terminal', 'command', 'command'],
    ['memory', 'path', 'target'],
  ])('gives %s.%s the role %s', (tool, key, role) => {
    expect(findProfile(tool)?.roles?.[key]).toBe(role);
  });

  it('has one profile for each bare name', () => {
    const tables = [FILESYSTEM_TOOLS, AGENT_TOOLS, ...SERVERS.map((server) => server.tools ?? {})];
    const names = tables.flatMap(Object.keys).flatMap((list) => [...wordSet(list)]);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });
});
