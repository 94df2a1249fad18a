import { z } from 'zod';
import { isRecord, recordOrEmpty, toJsonText, validate, wordSet } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { geminiLog } from '../../session-logs/index.ts';
import type { HookProtocol, HookStep, ResultField } from '../protocol.ts';
import { attachmentField, unwrappedField, type Wrapper } from './result-fields.ts';

const payloadSchema = z.object({
  hook_event_name: z.string().optional(),
  session_id: z.string().min(1),
  cwd: z.string().nullish(),
  transcript_path: z.string().nullish(),
  source: z.string().nullish(),
  prompt: z.string().nullish(),
  prompt_response: z.string().nullish(),
  tool_name: z.string().optional(),
});
type Payload = z.output<typeof payloadSchema>;

const IGNORED_EVENTS = wordSet(
  'BeforeModel AfterModel BeforeToolSelection Notification PreCompress SessionEnd',
);

/** The output of a background command is submitted under this heading, just as a person's hint is. */
const STEERING_HEADING = 'User steering update:';

const UNTRUSTED: Wrapper = { head: /^<untrusted_context>\n/, tail: /\n<\/untrusted_context>$/ };
/** An MCP tool's error repeats the call, and then has the server's answer as JSON. */
const MCP_ERROR: Wrapper = {
  head: /^MCP tool '[\w.-]+' reported tool error for function call: \{"name":.*?\} with response: (?=\[\{"functionResponse":)/s,
};
const WRAPPERS = new Map<string, Wrapper>([
  [
    'run_shell_command',
    {
      head: /^(?:<untrusted_context>\n)?(?:Output: (?:\(empty\))?)?/,
      tail: /(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [\d, ]+)*(?:\n<\/untrusted_context>)?$/,
    },
  ],
  // The rest repeats what the model wrote, up to any instruction file that the client found in that folder.
  ['write_file', { head: /^Successfully .*?(?=\n--- Newly Discovered Project Context ---|$)/s }],
  ['replace', { head: /^Successfully modified file: .*\n/ }],
]);

/** The model gets a failed call's message, or else the text parts as one text, with any media after it. */
function resultFields(tool: string, payload: JsonNode): ResultField[] {
  const { tool_response: response } = payload;
  if (!isRecord(response) || !('llmContent' in response || 'error' in response))
    return [[payload, 'tool_response']];
  const parts = [response.llmContent ?? []].flat().map((part) => (isRecord(part) ? part : { text: part }));
  const media = parts.flatMap(({ inlineData, fileData }) => inlineData ?? fileData ?? []);
  const texts = parts
    .filter(({ inlineData, fileData }) => !inlineData && !fileData)
    .map((part) => (typeof part.text === 'string' ? part.text : toJsonText(part)));
  const text = texts.join('\n').replaceAll('</untrusted_context>\n<untrusted_context>\n', '');
  const error = String(recordOrEmpty(response.error).message ?? '');
  payload.tool_response = text.includes(error) ? text : `${error}\n${text}`;
  return [
    ...unwrappedField(payload, 'tool_response', error ? MCP_ERROR : (WRAPPERS.get(tool) ?? UNTRUSTED)),
    ...media.map((data) => attachmentField(recordOrEmpty(data).mimeType)),
  ];
}

function stepOf(fields: Payload, payload: JsonNode): HookStep | undefined {
  const call = { tool: fields.tool_name ?? '', args: payload.tool_input };
  const text = fields.prompt ?? '';
  switch (fields.hook_event_name) {
    case 'SessionStart':
      return { kind: 'start' };
    // A sub-agent's calls have the session's id, and its prompt comes to no hook.
    case 'BeforeAgent':
      return { kind: 'prompt', text, source: text.startsWith(STEERING_HEADING) ? 'agent' : 'user' };
    case 'BeforeTool':
      return { kind: 'call', call };
    case 'AfterTool':
      return { kind: 'result', call, fields: resultFields(call.tool, payload) };
    case 'AfterAgent':
      return { kind: 'answer', text: fields.prompt_response ?? '' };
    default:
      if (IGNORED_EVENTS.has(fields.hook_event_name ?? '')) return undefined;
      return 'tool_input' in payload && !('tool_response' in payload)
        ? { kind: 'call', call }
        : { kind: 'unknown', content: payload };
  }
}

const deny = (reason: string) => ({ output: { decision: 'deny', reason } });

export const geminiHooks: HookProtocol = {
  read(payload) {
    const fields = validate(payloadSchema, payload, { locate: () => 'the event' });
    const step = stepOf(fields, payload);
    const logFiles = fields.transcript_path ? [fields.transcript_path] : [];
    const hasPast = fields.source === 'resume';
    return step && { sessionId: fields.session_id, cwd: fields.cwd || undefined, logFiles, hasPast, step };
  },
  // A headless run waits for ever after `ask`, and no payload says whether a person is there.
  canAsk: () => false,
  hold: (_verdict, reason) => deny(reason),
  // The model gets the reason of a denied result in its place.
  replaceResult: ({ tool_response: result }) =>
    deny(typeof result === 'string' ? result : toJsonText(result)),
  notify: (systemMessage) => ({ output: { systemMessage } }),
  logFormat: geminiLog,
};
