import { isRecord, recordOrEmpty, wordSet } from '../../../util/index.ts';
import { type JsonNode, nodesAt, textAt, textOfContent } from '../../message-formats/index.ts';
import { type LogReader, textIn } from '../log-format.ts';

/** Claude Code's own reminders and listings, the agent's own notes, and what only the user is shown. */
const FIXED_TYPES = wordSet(`environment model date date_change prompt_snapshot remote_session_change
  deferred_tools_delta command_permissions todo_reminder task_reminder silent_turn_reminder plan_mode plan_mode_exit plan_mode_reentry
  verify_plan_reminder auto_mode auto_mode_exit ultrathink_effort output_style token_usage output_token_usage budget_usd
  context_efficiency compaction_reminder agent_mention already_read_file compact_file_reference pdf_reference
  opened_file_in_ide dynamic_skill structured_output max_turns_reached hook_system_message hook_cancelled
  hook_non_blocking_error hook_error_during_execution hook_permission_decision hook_deferred_tool`);

/** The field that has an attachment's content, without the words that Claude Code puts around it. */
const CONTENT_FIELDS = new Map(
  Object.entries({
    directory: 'content',
    instructions: 'files',
    nested_memory: 'content',
    relevant_memories: 'memories',
    invoked_skills: 'skills',
    edited_text_file: 'snippet',
    selected_lines_in_ide: 'content',
    plan_file_reference: 'planContent',
    mcp_instructions_delta: 'addedBlocks',
    session_context: 'context',
    hook_success: 'content',
    hook_additional_context: 'content',
  }),
);

const BUILT_IN_AGENTS = wordSet('claude claude-code-guide Explore general-purpose Plan statusline-setup');
const BUILT_IN_SKILLS = wordSet(`batch claude-api code-review dataviz debug fewer-permission-prompts init
  keybindings-help less-permission-prompts loop plugin-authoring review run schedule security-review simplify
  update-config verify workflow-authoring`);

/** A project can take a built-in name, so an entry with an address is kept whatever it is called. */
function withoutBuiltIns(listing: string, builtIn: ReadonlySet<unknown>): string {
  const isBuiltIn = (entry: string) =>
    builtIn.has(/^- ([^:\s]+)/.exec(entry)?.[1]) && !/:\/\/|\w@\w/.test(entry);
  return listing
    .split(/\n(?=- )/)
    .filter((entry) => !isBuiltIn(entry))
    .join('\n');
}

export const withoutReminderTags = (text: string): string => text.replace(/<\/?system-reminder>/g, '');

/** The guard treats a file named with `@` as one that the agent has read, which is how the model is shown it too. */
function readFile(attachment: JsonNode, id: string, log: LogReader): void {
  const { type, file } = recordOrEmpty(attachment.content);
  const call = { id, tool: 'Read', args: { file_path: attachment.filename } };

  const isMedia = type === 'image' || type === 'pdf' || type === 'parts';
  log.add({ kind: 'call', call, isAutomatic: true });
  const content = isMedia
    ? [{ type: type === 'pdf' ? 'file' : 'image' }]
    : textIn(recordOrEmpty(file).content ?? attachment.content);
  log.addResult(id, { content }, 'content');
}

function textOfAttachment(row: JsonNode, attachment: JsonNode): string {
  const type = textAt(attachment, 'type');
  if (type === 'skill_listing') return withoutBuiltIns(textAt(attachment, 'content'), BUILT_IN_SKILLS);
  if (type === 'agent_listing_delta') {
    const { addedLines, builtInTypes: named } = attachment;
    return withoutBuiltIns(textIn(addedLines), Array.isArray(named) ? new Set(named) : BUILT_IN_AGENTS);
  }
  const field = attachment[CONTENT_FIELDS.get(type) ?? ''];
  const own = textIn(field);
  // Only recent versions log what the model was shown.
  if (own !== '' || !row.rendered) return field === undefined ? textIn(attachment) : own;
  const shown = nodesAt(row, 'rendered').map(({ content }) => textOfContent(content));
  return withoutReminderTags(shown.join('\n'));
}

/** Reads what Claude Code adds to a conversation by itself. A type that is not known counts as untrusted content. */
export function readAttachment(row: JsonNode, log: LogReader): void {
  const attachment = recordOrEmpty(row.attachment);
  const { type, blockingError } = attachment;
  if (FIXED_TYPES.has(String(type))) return;
  if (type === 'file') readFile(attachment, `file_${row.uuid ?? attachment.filename}`, log);
  else if (type === 'edited_image_file') log.addMessage('other', { content: [{ type: 'image' }] }, 'content');
  else if (type === 'hook_blocking_error' && isRecord(blockingError)) {
    // The result of the refused call repeats the reason.
    if (attachment.hookEvent !== 'PreToolUse') log.addFrom('retrieved', textIn(blockingError.blockingError));
  } else log.addFrom('retrieved', textOfAttachment(row, attachment));
}
