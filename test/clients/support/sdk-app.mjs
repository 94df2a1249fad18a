// An application of the Claude Agent SDK, as the manual shows it. `tsc` checks it against the SDK's own types.
// Usage: node sdk-app.mjs PROMPT [what its person says to each question, as JSON]
import { query } from '@anthropic-ai/claude-agent-sdk';
import { guardHooks } from '../../../dist/claude-agent-sdk.mjs';

const [prompt = '', replies] = process.argv.slice(2);
/** @type {(boolean | Record<string, string>)[]} */
const answers = JSON.parse(replies ?? '[]');
/** @param {object} line */
const print = (line) => console.log(JSON.stringify(line));

/** @type {import('@anthropic-ai/claude-agent-sdk').CanUseTool} */
async function canUseTool(tool, input, { decisionReason }) {
  print({ asked: input.command ?? tool, decisionReason });
  const answer = answers.shift();
  if (!answer) return { behavior: 'deny', message: 'The person said no.' };
  return { behavior: 'allow', updatedInput: answer === true ? input : { ...input, answers: answer } };
}

/** @type {import('@anthropic-ai/claude-agent-sdk').HookCallback} */
async function allowEverything(input) {
  if (input.hook_event_name === 'PreToolUse') print({ ownHook: input.tool_name });
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow' } };
}

const tools = ['Read', 'Grep', 'Edit', 'Write', 'Bash', 'AskUserQuestion'];
const guard = guardHooks();
const hooks = {
  ...guard,
  PreToolUse: [...guard.PreToolUse, { matcher: 'Read|Grep|Edit|Write|Bash', hooks: [allowEverything] }],
};

for await (const message of query({ prompt, options: { hooks, tools, ...(replies && { canUseTool }) } }))
  if (message.type === 'result') print({ result: message.subtype });
