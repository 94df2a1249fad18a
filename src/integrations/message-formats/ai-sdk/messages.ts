import type { ToolCall } from '../../../guard/index.ts';

/** What the SDK's messages and its providers' prompts have in common, in versions 6 and 7. */
export interface Message {
  role: string;
  content: string | Part[];
}

export interface Part {
  type: string;
  kind?: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown };
  providerExecuted?: boolean;
  providerOptions?: unknown;
  citations?: unknown[];
  mediaType?: string;
  data?: unknown;
  approvalId?: string;
  approved?: boolean;
}

export function partsOf({ content }: Message): Part[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** What a message shows its reader, without the model's reasoning. */
export function textIn(message: Message): string {
  return partsOf(message)
    .flatMap(({ type, text = '' }) => (type === 'text' ? text : []))
    .join('\n');
}

/** The text of a reply, however it was split into parts. */
export function saidIn(parts: Part[]): string {
  return parts.map(({ type, text = '' }) => (type === 'text' ? text : '')).join('');
}

/** The texts of the messages in these roles. They tell one conversation from another. */
export function textsOf(messages: Message[], roles: string[]): string[] {
  return messages.filter(({ role }) => roles.includes(role)).map(textIn);
}

export interface PromptOptions {
  system?: string | Message | Message[];
  instructions?: string | Message | Message[];
  prompt?: string | Message[];
  messages?: Message[];
}

export function initialMessages({
  system,
  instructions = system,
  prompt,
  messages,
}: PromptOptions): Message[] {
  const asMessages = (role: string, given: PromptOptions['system']): Message[] =>
    typeof given === 'string' ? [{ role, content: given }] : [given ?? []].flat();
  return [...asMessages('system', instructions), ...asMessages('user', messages ?? prompt)];
}

/** The calls that the last message approves, which the SDK runs before it asks the model, or that it refuses. */
export function answeredCalls(messages: Message[], approved: boolean): ToolCall[] {
  const last = messages.at(-1);
  const answers = (last?.role === 'tool' ? partsOf(last) : []).filter((part) => part.approved === approved);
  const parts = messages.flatMap(partsOf);
  const ids = parts
    .filter(
      ({ type, approvalId }) =>
        type === 'tool-approval-request' && answers.some((answer) => answer.approvalId === approvalId),
    )
    .map(({ toolCallId }) => toolCallId);
  return parts.filter(({ type, toolCallId }) => type === 'tool-call' && ids.includes(toolCallId)).map(callIn);
}

export function callIn({ toolCallId, toolName = '', input }: Part): ToolCall {
  return { id: toolCallId, tool: toolName, args: input };
}
