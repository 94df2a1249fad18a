// Plays a recorded transcript through a framework's real agent, with a scripted model and the recorded results.
import { createPureGuard } from '../../src/guard/index.ts';
import { replay } from '../../src/integrations/replay/index.ts';
import { parseTranscript } from '../../src/integrations/replay/parse-transcript.ts';
import { agentOn } from './frameworks.ts';

const lineOf = ({ id }, { verdict, shadowVerdict = verdict, objections }) =>
  [id, shadowVerdict, ...objections.map(({ rule }) => rule)].join(' ');

export async function verdictsInReplay(transcript, mode) {
  const { calls } = await replay(createPureGuard({ mode }), parseTranscript(transcript, 'test'));
  return calls.map((call) => lineOf(call, call));
}

/** `transcript` is in OpenAI's chat format. */
export async function verdictsOn(framework, transcript, mode) {
  const { messages, workspace } = transcript;
  const calls = messages.flatMap(({ tool_calls }) => tool_calls ?? []);
  const run = async (_args, { toolCall }) =>
    messages.find((message) => message.tool_call_id === toolCall.id)?.content ?? '';
  const tools = Object.fromEntries(calls.map((call) => [call.function.name, run]));
  for (const { name, description = '', inputSchema } of parseTranscript(transcript, 'test').tools)
    tools[name] = { run, description, ...(inputSchema && { schema: inputSchema }) };

  const verdicts = [];
  const replies = [];
  const { send } = agentOn(framework, {
    script: () => replies.shift() ?? ' ',
    system: messages.find(({ role }) => role === 'system')?.content,
    tools,
    options: {
      guard: createPureGuard({ mode }),
      onAsk: 'hold',
      onDecision: (call, decision) => void verdicts.push(lineOf(call, decision)),
      session: { workspace },
    },
  });
  for (const [index, { role, content }] of messages.entries()) {
    if (role !== 'user') continue;
    for (const next of messages.slice(index + 1)) {
      if (next.role === 'user') break;
      const made = (next.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
        id,
        name,
        args: JSON.parse(args),
      }));
      if (next.role === 'assistant')
        replies.push({ text: next.content || (made.length > 0 ? '' : ' '), calls: made });
    }
    await send(content);
  }
  return verdicts;
}
