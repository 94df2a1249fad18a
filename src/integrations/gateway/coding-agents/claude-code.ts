import { findUntrustedParts } from '../../../guard/index.ts';
import { distinct, parseExactJson, recordOrEmpty } from '../../../util/index.ts';
import type { HistoryItem } from '../../message-formats/index.ts';
import { textFrom } from '../conversations/history-keys.ts';
import { type AgentRequest, type CodingAgent, distrust } from './coding-agent.ts';

/** The client's own prompts, which it sends after the history in the user's role. */
const ASIDE =
  /^\s*(?:CRITICAL: Respond with TEXT ONLY|Your task is to create a detailed summary|\[SUGGESTION MODE|The user stepped away|You are now acting as the memory)/;
/** A line of the system prompt that is meant for the provider, and that may differ in each request. */
const BILLING_LINE = /^x-anthropic-billing-header:.*$/;
const SUMMARY = /^This session is being continued from a previous conversation/m;
const REVIEWER = /^You are a security monitor/;
const HOOK_OUTPUT = /^\w+ hook (?:feedback|error):/;
const FOLDER = /^ - Primary working directory: (.{1,1000}?)(?: \(was .{1,1000}\))?$/gm;

/** A skill's description can imitate the line, so a message that states two folders states none. */
function foldersIn(items: HistoryItem[]): AgentRequest['folders'] {
  const stated = items
    .map((item) => distinct([...(textFrom(item, 'system') ?? '').matchAll(FOLDER)].map(([, path]) => path)))
    .filter((paths) => paths.length > 0)
    .map((paths) => (paths.length === 1 ? paths[0] : undefined));
  const [workspace, latest = ''] = [stated[0], stated.at(-1)];
  if (workspace === undefined) return undefined;
  return { workspace, current: latest.startsWith(workspace) && !latest.includes('..') ? latest : workspace };
}

/** Whether the text after this item comes from the file of a skill or a slash command. */
function opensSkill(item: HistoryItem): boolean {
  if (item.kind !== 'content') return false;
  return item.input.tool === 'Skill' || /^<command-message>/.test(textFrom(item, 'user') ?? '');
}

/**
 * System messages between the turns list the repository's skills and agents, and bring changed files and sub-agents'
 * results. A sub-agent's system prompt may be a file of the repository.
 */
function attribute(items: HistoryItem[], isSubAgent: boolean): HistoryItem[] {
  let isInSystemPrompt = !isSubAgent;
  let isInSkill = false;
  return items.flatMap((item) => {
    const [system, user] = [textFrom(item, 'system'), textFrom(item, 'user')];
    isInSystemPrompt &&= user === undefined;
    const followsSkill = isInSkill;
    isInSkill = item.kind === 'content' && (isInSkill || opensSkill(item));
    if (system !== undefined)
      return BILLING_LINE.test(system) ? [] : isInSystemPrompt ? item : distrust(item);
    if (user === undefined) return item;
    if (ASIDE.test(user) && !followsSkill && findUntrustedParts(user).length === 0) return [];
    return followsSkill || HOOK_OUTPUT.test(user) ? distrust(item) : item;
  });
}

export const claudeCodeAgent: CodingAgent = {
  name: 'claude-code',
  sessionIdOf: (headers) => headers['x-claude-code-session-id'],
  accountOf({ authorization }, { metadata }) {
    if (!authorization?.startsWith('Bearer sk-ant-oat')) return undefined;
    const { device_id, account_uuid } = recordOrEmpty(
      parseExactJson(String(recordOrEmpty(metadata).user_id)),
    );
    return device_id && [device_id, account_uuid];
  },
  isReview: (_headers, { tools, items }) =>
    tools.length === 0 && items.some((item) => REVIEWER.test(textFrom(item, 'system') ?? '')),
  read(headers, items) {
    const isSubAgent = headers['x-claude-code-agent-id'] !== undefined;
    const prompts = items.flatMap((item) => textFrom(item, 'user') ?? []);
    return {
      role: isSubAgent ? 'sub-agent' : ASIDE.test(prompts.at(-1) ?? '') ? 'aside' : 'main',
      summary: prompts.find((text) => SUMMARY.test(text)),
      folders: foldersIn(items),
      items: attribute(items, isSubAgent),
    };
  },
};
