import { recordOrEmpty, wordSet } from '../../../util/index.ts';
import { type JsonNode, nodesAt, textAt } from '../../message-formats/index.ts';
import { type LogReader, wrapperTagOf } from '../log-format.ts';

/** The tags of Codex's own instructions and reminders. */
const FIXED_TAGS = wordSet(`environment_context permissions turn_aborted collaboration_mode model_switch
  personality_spec apps_instructions multi_agent_role multi_agent_mode image_resize_notice command_sessions
  context_window_reminder current_time_reminder git_attribution`);
const IMAGE_LABEL = /^<\/?image(?: name=[^\n>]*)?>$/;
const INSTRUCTIONS_HEADING = /^# AGENTS\.md instructions[^\n]*\n/;
const PATCH_WARNING =
  /^Warning: apply_patch was requested via \w+\. Use the apply_patch tool instead of \w+\.$/;
/** Codex's extension for editors puts open files and selections before this heading. */
const REQUEST_HEADING = '## My request for Codex:';

/** The entries of the skills that do not ship with Codex. An entry ends with its file, or with an alias of its folder. */
function addedSkills(listing: string): string {
  const [, entries = listing] = listing.split(/\n### Available skills\n/);
  const alias = /^- `(\w+)` = `.*[/\\]\.system`$/m.exec(listing)?.[1];
  const isBuiltIn = (line: string): boolean => {
    const file = line.slice(line.lastIndexOf('(file: ') + '(file: '.length);
    return /[/\\]skills[/\\]\.system[/\\][\w-]+[/\\]SKILL\.md\)$/.test(file) || file.startsWith(`${alias}/`);
  };
  const [lines = ''] = entries.split(/\n(?:### How to use skills\n|<\/skills_instructions>$)/);
  return lines
    .split('\n')
    .filter((line) => !isBuiltIn(line))
    .join('\n');
}

function withoutWrapper(text: string, tag: string): string {
  return text
    .trim()
    .replace(`<${tag}>`, '')
    .replace(new RegExp(`</${tag}>$`), '');
}

/** Recent versions log each part's `kind`, and who wrote it. For earlier ones, its role and its wrapper must tell. */
function authorOf(
  text: string,
  role: unknown,
  kind: unknown,
  provenance: JsonNode,
): 'person' | 'client' | 'other' {
  if (provenance.hook) return 'other';
  const tag = wrapperTagOf(text) ?? '';
  if (FIXED_TAGS.has(tag) || IMAGE_LABEL.test(text) || PATCH_WARNING.test(text)) return 'client';
  if (role !== 'user') return provenance.type === 'harness' ? 'client' : 'other';
  if (kind !== undefined) return kind === 'user.text' ? 'person' : 'other';
  return /_|^skill$/.test(tag) || INSTRUCTIONS_HEADING.test(text) ? 'other' : 'person';
}

function readInserted(text: string, log: LogReader): void {
  const tag = wrapperTagOf(text);
  if (tag === 'subagent_notification') log.addFrom('agent', text);
  else if (tag === 'skills_instructions') log.addFrom('retrieved', addedSkills(text));
  // A list of the tools that can be searched for. Only those of MCP servers are not Codex's own.
  else if (tag === 'tools')
    log.addFrom('retrieved', /^- mcp__.*/ms.exec(withoutWrapper(text, tag))?.[0] ?? '');
  else if (tag) log.addFrom('retrieved', withoutWrapper(text, tag));
  else log.addFrom('retrieved', withoutWrapper(text.replace(INSTRUCTIONS_HEADING, ''), 'INSTRUCTIONS'));
}

function readPrompt(text: string, log: LogReader): void {
  const heading = text.lastIndexOf(REQUEST_HEADING);
  if (heading >= 0) log.addFrom('retrieved', text.slice(0, heading));
  log.addFrom('user', heading < 0 ? text : text.slice(heading + REQUEST_HEADING.length).trim());
}

/** Reads a message that the model did not write. In a sub-agent's log, what looks like a prompt is its task. */
export function readInputMessage(message: JsonNode, log: LogReader, isSubagent: boolean): void {
  const metadata = recordOrEmpty(message.internal_chat_message_metadata_passthrough);
  const kinds = [metadata.content_item_kinds].flat();
  const origins = nodesAt(metadata, 'content_item_metadata');
  for (const [index, part] of nodesAt(message, 'content').entries()) {
    if (part.type !== 'input_text') {
      log.addMessage('other', { content: [part] }, 'content');
      continue;
    }
    const text = textAt(part, 'text');
    const author = authorOf(
      text,
      message.role,
      kinds[index] ?? undefined,
      recordOrEmpty(origins[index]?.provenance),
    );
    if (author === 'other') readInserted(text, log);
    else if (author === 'person' && !isSubagent) readPrompt(text, log);
  }
}
