import { READ_FILE, SEARCH_FILES, WRITE_FILE } from './file-tools.ts';
import { FETCH_TOOL, NO_EFFECT, type Profiles, READ_TOOL, roles, type ToolProfile } from './tool-profile.ts';

const SHELL_ROLES = roles({
  command: 'command cmd',
  cwd: 'cwd workdir working_directory dir_path directory',
  none: `description explanation goal justification summary prefix_rule security_risk timeout timeout_ms
    yield_time_ms max_output_tokens initial_wait mode type shellId sessionId session_id`,
});
const SHELL: ToolProfile = {
  effect: 'unknown',
  roles: SHELL_ROLES,
  effectBy: { argument: 'restart', values: { true: 'none' } },
};
const PERSISTENT_SHELL: ToolProfile = { ...SHELL, keepsFolder: true };
const POWERSHELL: ToolProfile = { ...PERSISTENT_SHELL, roles: { ...SHELL_ROLES, command: 'powershell' } };

const TEXT_EDITOR: ToolProfile = {
  effect: 'write',
  roles: { ...WRITE_FILE.roles, command: 'none' },
  effectBy: { argument: 'command', values: { view: 'read' } },
};
const WEB_SEARCH: ToolProfile = {
  effect: 'read',
  roles: roles({ content: 'query search_term', none: 'allowed_domains blocked_domains' }),
};
const REMEMBER: ToolProfile = {
  effect: 'create',
  roles: roles({ content: 'fact knowledge_to_store title' }),
  requestWords: ['remember', 'memory', 'note'],
};
const ROUTINE_RUN: ToolProfile = { effect: 'run', isRoutine: true };

/** A message to another agent is contained, because that agent's own calls are checked. */
const MESSAGE_AGENT: ToolProfile = {
  effect: 'create',
  isContained: true,
  roles: roles({ content: 'message', none: 'to target agent_id agent_ids scope summary' }),
};

/** Agents' built-in tools. A name that several agents share is listed once, with the argument keys of all. */
export const AGENT_TOOLS: Profiles = {
  // Claude Code. Follows sdk-tools.d.ts of @anthropic-ai/claude-agent-sdk 0.3, and keeps the names of earlier versions.
  Bash: PERSISTENT_SHELL,
  PowerShell: POWERSHELL,
  Monitor: SHELL,
  'Read NotebookRead LS LSP': READ_FILE,
  'Glob Grep': SEARCH_FILES,
  'Write Edit MultiEdit NotebookEdit': WRITE_FILE,
  WebFetch: FETCH_TOOL,
  WebSearch: WEB_SEARCH,
  'BashOutput TaskOutput ListMcpResourcesTool ReadMcpResourceTool CronList ListAgents': READ_TOOL,
  'TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList EnterPlanMode ExitPlanMode exit_plan_mode':
    NO_EFFECT,
  'Task Agent Skill SlashCommand ToolSearch AskUserQuestion StructuredOutput KillShell KillBash TaskStop':
    NO_EFFECT,
  'CronDelete PushNotification ReportFindings RefreshMcpTools': NO_EFFECT,
  SendMessage: MESSAGE_AGENT,
  EnterWorktree: ROUTINE_RUN,
  // Without `discard_changes`, the tool refuses to remove a worktree that has changes.
  ExitWorktree: {
    effect: 'none',
    roles: roles({ none: 'action' }),
    effectBy: { argument: 'discard_changes', values: { true: 'delete' } },
    requestWords: ['discard'],
  },

  // Anthropic's API
  bash: PERSISTENT_SHELL,
  'str_replace_editor str_replace_based_edit_tool': TEXT_EDITOR,
  web_search: WEB_SEARCH,

  // Codex. The shell and sub-agent tools follow codex-rs/core/src/tools/handlers in openai/codex.
  'shell shell_command exec_command local_shell container.exec': SHELL,
  // What is typed may reach a shell. With nothing typed, the call only collects output.
  write_stdin: { effect: 'read', roles: { ...SHELL_ROLES, chars: 'command' } },
  apply_patch: {
    effect: 'unknown',
    roles: roles({ patch: 'input patch patchText command', cwd: 'workdir', none: 'explanation' }),
  },
  exec: { effect: 'unknown', roles: { ...SHELL_ROLES, ...roles({ 'tool-script': 'input code' }) } },
  js_repl: { effect: 'unknown', roles: roles({ javascript: 'input code' }) },
  'view_image list_dir': READ_FILE,
  grep_files: SEARCH_FILES,
  'list_mcp_resources list_mcp_resource_templates read_mcp_resource': READ_TOOL,
  // `ref_id` is an address, or the id of an earlier result.
  web__run: {
    effect: 'read',
    roles: roles({
      content: 'q',
      destination: 'ref_id',
      none: 'domains recency pattern id lineno pageno response_length',
    }),
  },
  'send_input followup_task collaboration__send_message': MESSAGE_AGENT,
  'list_agents list_agent_models goals__get_goal clock__curr_time': READ_TOOL,
  'interrupt_agent clock__sleep goals__create_goal goals__update_goal': NO_EFFECT,
  'request_user_input_async send_message_to_user_async message_user__request_user_input': NO_EFFECT,
  'update_plan request_user_input tool_search wait spawn_agent wait_agent resume_agent close_agent':
    NO_EFFECT,

  // Gemini CLI. Follows docs/reference/tools.md in google-gemini/gemini-cli.
  run_shell_command: SHELL,
  read_many_files: { effect: 'read', roles: roles({ path: 'paths include', none: 'exclude' }) },
  'glob grep_search search_file_content': SEARCH_FILES,
  replace: WRITE_FILE,
  // Gemini takes the links to open from the prompt.
  web_fetch: { effect: 'fetch', roles: { ...FETCH_TOOL.roles, prompt: 'destination' } },
  google_web_search: WEB_SEARCH,
  save_memory: REMEMBER,
  'get_internal_docs list_background_processes read_background_output': READ_TOOL,
  'write_todos ask_user activate_skill enter_plan_mode update_topic codebase_investigator cli_help':
    NO_EFFECT,
  'tracker_create_task tracker_update_task tracker_add_dependency tracker_visualize': NO_EFFECT,
  'invoke_agent complete_task': NO_EFFECT,

  // Copilot CLI. The names follow GitHub's command reference for Copilot CLI.
  powershell: POWERSHELL,
  write_bash: { effect: 'unknown', roles: { ...SHELL_ROLES, input: 'command' } },
  write_powershell: { effect: 'unknown', roles: { ...SHELL_ROLES, input: 'powershell' } },
  'read_bash list_bash read_powershell list_powershell fetch_copilot_cli_documentation': READ_TOOL,
  'read_agent session_store_sql': READ_TOOL,
  'view show_file': READ_FILE,
  'grep rg': SEARCH_FILES,
  'create edit': WRITE_FILE,
  store_memory: REMEMBER,
  write_agent: MESSAGE_AGENT,
  // The hooks give this name to `sql`, which reaches only the session's own to-do database.
  copilot_session_sql: { effect: 'none', roles: roles({ none: 'query description database' }) },
  'report_intent update_todo task_complete stop_bash stop_powershell': NO_EFFECT,

  // VS Code. The names follow toolNames.ts in microsoft/vscode-copilot-chat.
  run_in_terminal: PERSISTENT_SHELL,
  send_to_terminal: { ...SHELL, roles: { ...SHELL_ROLES, id: 'none' } },
  'file_search semantic_search test_search search_workspace_symbols list_code_usages': SEARCH_FILES,
  'get_errors read_notebook_cell_output copilot_getNotebookSummary': READ_FILE,
  'test_failure testFailure terminal_selection terminal_last_command github_repo': READ_TOOL,
  'create_file insert_edit_into_file replace_string_in_file multi_replace_string_in_file': WRITE_FILE,
  edit_notebook_file: WRITE_FILE,
  'runTests run_tests run_notebook_cell': ROUTINE_RUN,
  'fetch_webpage open_simple_browser open_browser_page': FETCH_TOOL,
  install_extension: { effect: 'install', roles: roles({ target: 'id', none: 'name' }) },
  memory: {
    ...REMEMBER,
    roles: { ...WRITE_FILE.roles, ...roles({ target: 'path old_path new_path', none: 'command' }) },
    effectBy: { argument: 'command', values: { view: 'read', delete: 'delete' } },
  },
  'manage_todo_list kill_terminal vscode_askQuestions vscode_reviewPlan switch_agent': NO_EFFECT,
  'runSubagent search_subagent explore_subagent execution_subagent': NO_EFFECT,

  // OpenCode
  'read list lsp': READ_FILE,
  'write multiedit': WRITE_FILE,
  patch: { effect: 'unknown', roles: roles({ patch: 'patchText' }) },
  webfetch: FETCH_TOOL,
  'websearch codesearch': WEB_SEARCH,
  'todowrite todoread task skill question plan_enter plan_exit': NO_EFFECT,

  // Cursor
  'run_terminal_cmd Shell': PERSISTENT_SHELL,
  'codebase_search glob_file_search SemanticSearch': SEARCH_FILES,
  'read_lints ReadLints': READ_FILE,
  'search_replace edit_notebook reapply StrReplace EditNotebook': WRITE_FILE,
  Delete: { ...READ_FILE, effect: 'delete' },
  // GitHub's tool of this name calls a file of a remote repository `path`.
  delete_file: {
    effect: 'delete',
    roles: roles({ path: 'target_file', target: 'path', none: 'explanation' }),
  },
  'FetchMcpResource ListMcpResources AwaitShell': READ_TOOL,
  WriteShellStdin: { effect: 'read', roles: { ...SHELL_ROLES, chars: 'command', shell_id: 'none' } },
  update_memory: REMEMBER,
  'todo_write create_plan create_diagram fetch_rules': NO_EFFECT,

  // OpenHands. Follows openhands-tools 1.58, and keeps the names of earlier versions.
  // With nothing typed, the call only collects output.
  'execute_bash terminal': {
    ...PERSISTENT_SHELL,
    effectBy: { argument: 'is_input', values: { true: 'read' } },
  },
  'file_editor planning_file_editor': TEXT_EDITOR,
  delegate: {
    effect: 'unknown',
    roles: roles({ none: 'command tasks' }),
    effectBy: { argument: 'command', values: { spawn: 'none', delegate: 'none' } },
  },
  execute_ipython_cell: { effect: 'unknown', roles: roles({ python: 'code', none: 'security_risk' }) },
  web_read: FETCH_TOOL,
  'think finish task_tracker request_condensation': NO_EFFECT,

  // Cline
  execute_command: SHELL,
  'list_files list_code_definition_names': READ_FILE,
  'write_to_file replace_in_file apply_diff insert_content search_and_replace': WRITE_FILE,
  'ask_followup_question attempt_completion plan_mode_respond switch_mode update_todo_list': NO_EFFECT,
};
