import { HELD_NOTICE } from '../../../sessions/index.ts';
import { parseExactJson, recordOrEmpty } from '../../../util/index.ts';
import type { HistoryItem, JsonNode } from '../../message-formats/index.ts';
import { textFrom } from '../conversations/history-keys.ts';
import { type CodingAgent, distrust } from './coding-agent.ts';

/** The prompt for a summary, which is sent after the history in the user's role. */
const SUMMARY_PROMPT = /^You are performing a CONTEXT CHECKPOINT COMPACTION/;
const OPENING_TAG = /^\s*<([a-z_]{1,64})[ >]/;
/** Codex's tags have several words, unlike a person's `<task>`. The guard itself reads the folder from one of them. */
const INSERTED_FOR_USER = /^(?:skill|(?!environment_context)\w+_\w+)$/;
/** Sections that Codex or its settings wrote. Any other may list a repository's skills or a server's tools. */
const OWN_SECTION =
  /^(?:permissions|multi_agent_\w+|collaboration_mode|personality_spec|model_\w+|command_sessions|git_attribution|(?:managed_)?developer_instructions|context_window\w*|current_time\w+|token_budget)$/;

function attribute(item: HistoryItem): HistoryItem | [] {
  const user = textFrom(item, 'user');
  if (SUMMARY_PROMPT.test(user ?? '')) return [];
  const tag = OPENING_TAG.exec(user ?? textFrom(item, 'system') ?? '')?.[1];
  if (tag === undefined) return item;
  return (user === undefined ? !OWN_SECTION.test(tag) : INSERTED_FOR_USER.test(tag)) ? distrust(item) : item;
}

const STAND_IN_OUTPUT = `${HELD_NOTICE} If it was held only because it cannot be analyzed, write it again with literal arguments.`;

/** A script that only prints the notice. The held one follows as a comment, so that the model can try it again. */
function standInFor(call: JsonNode): JsonNode | undefined {
  if (call.type !== 'custom_tool_call' || call.name !== 'exec') return undefined;
  const comment = String(call.input)
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map((line) => `// ${line}`);
  return { ...call, input: [`text(${JSON.stringify(STAND_IN_OUTPUT)});`, ...comment].join('\n') };
}

export const codexAgent: CodingAgent = {
  name: 'codex',
  sessionIdOf: (headers) => headers.originator && (headers['session-id'] ?? headers.session_id),
  accountOf: (headers) => headers['chatgpt-account-id'],
  isReview: (headers) => headers['x-openai-subagent'] === 'guardian',
  read(headers, items) {
    const { request_kind: kind = 'turn' } = recordOrEmpty(
      parseExactJson(String(headers['x-codex-turn-metadata'])),
    );
    const isSubAgent = headers['x-openai-subagent'] !== undefined;
    return {
      role: isSubAgent ? 'sub-agent' : kind === 'turn' ? 'main' : 'aside',
      items: items.flatMap(attribute),
    };
  },
  standInFor,
};
