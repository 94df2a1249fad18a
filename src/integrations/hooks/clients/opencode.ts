import { z } from 'zod';
import { markUntrusted } from '../../../guard/index.ts';
import { validate } from '../../../util/index.ts';
import { type JsonNode, nodeAt } from '../../message-formats/index.ts';
import type { HookEvent, HookProtocol, HookStep, ResultField } from '../protocol.ts';
import { attachmentField, unwrappedField, type Wrapper } from './result-fields.ts';

// OpenCode has plugins, not hooks. These are the events and answers of our own plugin, in ../opencode-plugin.

const callSchema = z.object({ id: z.string(), tool: z.string(), args: z.unknown().optional() });
const partSchema = z.object({
  type: z.string(),
  text: z.string().optional(),
  mime: z.string().optional(),
  /** The client wrote it: a file that the user named, or a sub-agent's result. */
  synthetic: z.boolean().optional(),
});
const stepSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('start'), hasPast: z.boolean() }),
  z.object({ event: z.literal('prompt'), parts: z.array(partSchema), isSubAgent: z.boolean() }),
  z.object({ event: z.literal('system'), text: z.string() }),
  z.object({ event: z.literal('call'), call: callSchema }),
  z.object({
    event: z.literal('result'),
    call: callSchema,
    /** An MCP tool has `content`, and any other has `output`. */
    result: z.object({ output: z.unknown().optional(), content: z.unknown().optional() }),
    mimeTypes: z.array(z.string()).optional(),
  }),
  z.object({ event: z.literal('answer'), text: z.string() }),
]);
const payloadSchema = z.object({ sessionId: z.string().min(1), cwd: z.string() }).and(stepSchema);

export type OpenCodePart = z.input<typeof partSchema>;
export type OpenCodeStep = z.input<typeof stepSchema>;
export interface OpenCodeAnswer {
  denied?: string;
  result?: JsonNode;
  notice?: string;
}

const WRAPPERS = new Map<string, Wrapper>([
  ['read', { head: /^<path>.*<\/path>\n<type>\w+<\/type>\n(?:<content>\n)?/ }],
  ['edit', { head: /^Edit applied successfully\./ }],
  ['write', { head: /^Wrote file successfully\./ }],
]);

/** OpenCode puts a text file or a folder's listing in a part beside the one that names it. */
const INLINED_FILE = /^(?:text\/plain|application\/x-directory)$/;

function promptOf(parts: OpenCodePart[], isSubAgent: boolean): Pick<HookEvent, 'step' | 'unseen'> {
  const files = parts.filter(({ type, mime = '' }) => type === 'file' && !INLINED_FILE.test(mime));
  const own = parts.flatMap(({ text, synthetic }) => (synthetic ? [] : (text ?? [])));
  const inserted = parts.flatMap(({ text, synthetic }) => (synthetic ? (text ?? []) : []));
  inserted.push(...files.map(() => '(an attachment)'));
  const isUser = !isSubAgent && own.length > 0;
  const text = [...own, ...(isUser ? inserted.map(markUntrusted) : inserted)].join('\n');
  const unseen = files.some(({ mime }) => !mime?.startsWith('image/')) ? 'a file in the prompt' : undefined;
  return { step: { kind: 'prompt', text, source: isUser ? 'user' : 'agent' }, unseen };
}

function resultFields(tool: string, result: JsonNode): ResultField[] {
  if (result.content) return [[result, 'content']];
  return unwrappedField(result, 'output', WRAPPERS.get(tool) ?? {});
}

function stepOf(step: Exclude<OpenCodeStep, { event: 'prompt' }>, payload: JsonNode): HookStep {
  switch (step.event) {
    case 'start':
      return { kind: 'start' };
    case 'system':
      return { kind: 'unknown', content: step.text };
    case 'call':
      return { kind: 'call', call: step.call };
    case 'result': {
      const fields = resultFields(step.call.tool, nodeAt(payload, 'result'));
      return {
        kind: 'result',
        call: step.call,
        fields: [...fields, ...(step.mimeTypes ?? []).map(attachmentField)],
      };
    }
    case 'answer':
      return { kind: 'answer', text: step.text };
  }
}

const answer = (output: OpenCodeAnswer) => ({ output });

export const openCodeHooks: HookProtocol = {
  read(payload) {
    // `mantlet doctor` sends this to see that the hook answers.
    if (payload.event === 'idle') return undefined;
    const fields = validate(payloadSchema, payload, { locate: () => 'the event' });
    const read =
      fields.event === 'prompt'
        ? promptOf(fields.parts, fields.isSubAgent)
        : { step: stepOf(fields, payload) };
    const hasPast = fields.event !== 'start' || fields.hasPast;
    return { sessionId: fields.sessionId, cwd: fields.cwd, hasPast, ...read };
  },
  // A plugin cannot open the dialog for a call that OpenCode allows.
  canAsk: () => false,
  hold: (_verdict, denied) => answer({ denied }),
  replaceResult: (payload) => answer({ result: nodeAt(payload, 'result') }),
  notify: (notice) => answer({ notice }),
};
