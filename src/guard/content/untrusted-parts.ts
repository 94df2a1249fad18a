import { mergeSpans, type Span, wordSet } from '../../util/index.ts';

const OPEN = '<untrusted-content>';
const CLOSE = '</untrusted-content>';

/** Tags in which clients put files, commands' output and sub-agents' results into a user's message. */
const CLIENT_TAGS = wordSet(`
  system-reminder system_reminder task-notification subagent_notification teammate-message local-command-stdout
  local-command-stderr bash-stdout bash-stderr user_shell_command ide_selection ide_opened_file ide_diagnostics
  user_instructions environment_context environment_details attached_files attachments file_content
  additional_data state_snapshot conversation-summary`);
const CLIENT_TAG = new RegExp(`<(${[...CLIENT_TAGS].join('|')})[ >]`, 'g');

/**
 * Headings with which clients begin a summary, an instruction file or pasted files. The rest of the message is
 * untrusted.
 */
const CLIENT_HEADING =
  /^[ \t]{0,8}(?:This session is being continued from a previous conversation|Another language model started to solve this problem|# AGENTS\.md instructions for |Base directory for this skill:|--- Content from referenced files ---)/m;

/** Marks retrieved text that is pasted into a system or user message, so that it has no authority there. */
export function markUntrusted(text: string): string {
  return OPEN + text.replaceAll(CLOSE, '</untrusted content>') + CLOSE;
}

/** The spans wrapped by `markUntrusted`. An unclosed tag extends to the end of the text. */
function markedParts(text: string): Span[] {
  const parts: Span[] = [];
  for (let open = text.indexOf(OPEN); open >= 0; ) {
    const close = text.indexOf(CLOSE, open);
    parts.push({ start: open + OPEN.length, end: close < 0 ? text.length : close });
    open = close < 0 ? -1 : text.indexOf(OPEN, close);
  }
  return parts;
}

/**
 * The spans that a client inserted. Clients do not escape them, so only the last closing tag counts: a file could
 * forge an earlier one.
 */
function clientParts(text: string): Span[] {
  const starts = new Map<string, number>();
  for (const { 1: tag = '', index } of text.matchAll(CLIENT_TAG))
    if (!starts.has(tag)) starts.set(tag, index);
  const tagged = [...starts].map(([tag, start]) => {
    const close = text.lastIndexOf(`</${tag}>`);
    return { start, end: close < start ? text.length : close + tag.length + 3 };
  });
  const heading = text.search(CLIENT_HEADING);
  return heading < 0 ? tagged : [...tagged, { start: heading, end: text.length }];
}

/** The parts of a system or user message that are not its author's words, sorted and disjoint. */
export function findUntrustedParts(text: string): Span[] {
  return mergeSpans([...markedParts(text), ...clientParts(text)]);
}
