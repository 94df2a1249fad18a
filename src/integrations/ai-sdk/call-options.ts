import { asSchema, type Tool } from 'ai';
import type { ToolCall, ToolDefinition } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { readSdkCall, type SdkMessage, sdkPartsOf, visibleText } from '../message-formats/index.ts';

/** The options of `generateText` and `streamText` that the guard reads. */
export interface SdkCallOptions {
  tools?: Record<string, Tool>;
  providerOptions?: unknown;
  system?: string | SdkMessage | SdkMessage[];
  instructions?: string | SdkMessage | SdkMessage[];
  prompt?: string | SdkMessage[];
  messages?: SdkMessage[];
}

export async function describeTool(name: string, tool: Tool): Promise<ToolDefinition> {
  const { metadata } = tool as { metadata?: unknown };
  return {
    name,
    description: typeof tool.description === 'string' ? tool.description : undefined,
    inputSchema: await asSchema(tool.inputSchema).jsonSchema,
    annotations: isRecord(metadata) && isRecord(metadata.annotations) ? metadata.annotations : undefined,
  };
}

export function initialMessages({ system, instructions, prompt, messages }: SdkCallOptions): SdkMessage[] {
  const asMessages = (role: string, given: SdkCallOptions['system']): SdkMessage[] =>
    typeof given === 'string' ? [{ role, content: given }] : [given ?? []].flat();
  return [...asMessages('system', instructions ?? system), ...asMessages('user', messages ?? prompt)];
}

/** The texts of the messages in one role. They tell one conversation from another. */
export function textsOfRole(messages: SdkMessage[], role: string): string[] {
  return messages.flatMap((message) => (message.role === role ? visibleText(sdkPartsOf(message)) : []));
}

/** The calls that the last message approves or refuses. The SDK runs approved calls before it asks the model. */
export function answeredCalls(messages: SdkMessage[], { approved }: { approved: boolean }): ToolCall[] {
  const last = messages.at(-1);
  const lastParts = last?.role === 'tool' ? sdkPartsOf(last) : [];
  const answers = lastParts.filter((part) => part.approved === approved);
  const partsOfType = (type: string) => messages.flatMap(sdkPartsOf).filter((part) => part.type === type);
  const ids = partsOfType('tool-approval-request')
    .filter(({ approvalId }) => answers.some((answer) => answer.approvalId === approvalId))
    .map(({ toolCallId }) => toolCallId);
  return partsOfType('tool-call').flatMap((part) => (ids.includes(part.toolCallId) ? readSdkCall(part) : []));
}
