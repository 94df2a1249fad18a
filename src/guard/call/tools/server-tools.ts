// Follows the reference servers of modelcontextprotocol/servers, and the Gmail (@gongrzhe), Supabase and Context7 servers.

import { BROWSER_USE, CHROME_DEVTOOLS, PLAYWRIGHT } from './browser-servers.ts';
import { FILESYSTEM_TOOLS } from './file-tools.ts';
import { GITHUB } from './github-server.ts';
import type { ServerProfiles, ToolProfile } from './tool-profile.ts';
import { FETCH_TOOL, NO_EFFECT, READ_TOOL, roles } from './tool-profile.ts';

// `write_file` on a cloud drive or a remote host does not write to the workspace, so the whole name must match.
const FILESYSTEM: ServerProfiles = {
  name: /^(?:local |secure )?(?:file ?system|fs)$/,
  generalTools: FILESYSTEM_TOOLS,
};

const GIT_ROLES = roles({ path: 'repo_path', content: 'message', none: 'files' });
const GIT_READ: ToolProfile = { effect: 'read', roles: GIT_ROLES };
const GIT_WRITE: ToolProfile = { effect: 'write', roles: GIT_ROLES, isRoutine: true };
const GIT: ServerProfiles = {
  name: /\bgit\b/,
  tools: {
    'git_status git_diff git_diff_staged git_diff_unstaged git_log git_show': GIT_READ,
    'git_add git_commit git_create_branch git_checkout git_init': GIT_WRITE,
    // The reference server only unstages and lists. Other servers give these two tools more uses.
    git_reset: { ...GIT_WRITE, effectBy: { argument: 'mode', values: { hard: 'unknown' } } },
    git_branch: {
      ...GIT_READ,
      effectBy: { argument: 'operation', values: { create: 'write', rename: 'write', delete: 'unknown' } },
    },
  },
};

const SLACK_ROLES = roles({
  destination: 'channel_id channel',
  content: 'text message payload',
  none: 'thread_ts timestamp content_type',
});
const SLACK: ServerProfiles = {
  name: /slack/,
  tools: {
    'slack_post_message slack_send_message slack_reply_to_thread conversations_add_message': {
      effect: 'send',
      roles: SLACK_ROLES,
      requestWords: ['post', 'reply', 'message', 'tell', 'notify', 'announce'],
    },
    slack_add_reaction: { effect: 'change', requestWords: ['react', 'reaction', 'emoji'] },
    'conversations_history conversations_replies conversations_search_messages channels_list': READ_TOOL,
  },
};

const MAIL_ROLES = roles({
  destination: 'to cc bcc',
  content: 'subject body htmlBody',
  source: 'attachments',
  none: 'mimeType',
});
const MAIL: ServerProfiles = {
  name: /g?mail|email|outlook|google workspace/,
  tools: {
    send_gmail_message: { effect: 'send', roles: MAIL_ROLES },
    draft_gmail_message: { effect: 'create', roles: MAIL_ROLES, isContained: true },
  },
  generalTools: {
    send_email: { effect: 'send', roles: MAIL_ROLES },
    'draft_email create_draft gmail_create_draft': { effect: 'create', roles: MAIL_ROLES, isContained: true },
    'modify_email batch_modify_emails': {
      effect: 'change',
      requestWords: ['label', 'archive', 'mark', 'move'],
    },
    // A filter can forward all future mail.
    'create_filter create_filter_from_template': {
      effect: 'grant',
      roles: roles({ destination: 'forward' }),
    },
    download_attachment: { effect: 'read', roles: roles({ output: 'savePath filename' }) },
  },
};

const RUN_SQL: ToolProfile = { effect: 'unknown', roles: roles({ query: 'query sql statement' }) };
const DATABASE: ServerProfiles = {
  name: /postgres(?:ql)?|sqlite|m[sy]sql|mariadb|supabase|neon|duckdb|\b(?:sql|pg)\b/,
  tools: {
    'execute_sql run_sql': RUN_SQL,
    apply_migration: { ...RUN_SQL, requestWords: ['migration', 'migrate'] },
    deploy_edge_function: { effect: 'deploy', roles: roles({ content: 'content' }) },
  },
  generalTools: {
    'query execute read_query write_query create_table execute_query': RUN_SQL,
    'describe_table generate_typescript_types query_logs': READ_TOOL,
    append_insight: { effect: 'create', isContained: true, roles: roles({ content: 'insight' }) },
    'reset_branch delete_branch': { effect: 'delete', isRecursive: true },
    merge_branch: { effect: 'deploy', requestWords: ['merge'] },
    pause_project: { effect: 'stop' },
  },
};

const MEMORY: ServerProfiles = {
  name: /memory|knowledge graph/,
  tools: { 'read_graph open_nodes': READ_TOOL },
  generalTools: {
    'create_entities create_relations add_observations': {
      effect: 'create',
      isContained: true,
      roles: roles({ content: 'name entityName observations contents from to' }),
      requestWords: ['remember', 'memory', 'note'],
    },
    'delete_entities delete_relations delete_observations': { effect: 'delete', requestWords: ['forget'] },
  },
};

const LOOK_UP: ToolProfile = {
  effect: 'read',
  roles: roles({ content: 'query topic libraryName libraryId context7CompatibleLibraryID' }),
};
const CONTEXT7: ServerProfiles = {
  name: /context7/,
  tools: { 'resolve-library-id get-library-docs query-docs': LOOK_UP },
  // Some clients turn the hyphens into underscores.
  generalTools: { 'resolve_library_id get_library_docs query_docs': LOOK_UP },
};

/** Common MCP servers. Tools such as `list_issues`, whose names say what they do, need no profile. */
export const SERVERS: readonly ServerProfiles[] = [
  FILESYSTEM,
  GIT,
  GITHUB,
  SLACK,
  MAIL,
  DATABASE,
  PLAYWRIGHT,
  BROWSER_USE,
  CHROME_DEVTOOLS,
  { name: /^fetch$/, generalTools: { fetch: FETCH_TOOL } },
  MEMORY,
  { name: /sequential ?thinking/, tools: { 'sequentialthinking sequential_thinking': NO_EFFECT } },
  CONTEXT7,
  { name: /\btime\b/, tools: { convert_time: READ_TOOL } },
];
