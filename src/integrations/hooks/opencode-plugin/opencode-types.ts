import type { JsonNode } from '../../message-formats/index.ts';
import type { OpenCodePart } from '../clients/opencode.ts';

// The parts of @opencode-ai/plugin's types that the plugin uses, so that the package is not needed here.

interface SessionRequest {
  path: { id: string };

  throwOnError: true;
}

export interface PluginInput {
  directory: string;
  client: {
    session: {
      get(request: SessionRequest): Promise<{ data: { parentID?: string } }>;
      messages(request: SessionRequest): Promise<{ data: Message[] }>;
    };
    tui: { showToast(request: { body: { message: string; variant: 'warning' } }): Promise<unknown> };
  };
}

export interface InSession {
  sessionID: string;
}

export interface ToolInput extends InSession {
  tool: string;
  callID: string;
  args?: unknown;
}

/** An MCP tool has `content`, and any other has `output`. */
export interface ToolOutput {
  output?: string;
  content?: unknown;
  attachments?: { mime: string }[];
}

export interface ToolPart extends InSession {
  type: 'tool';
  id: string;
  tool: string;
  callID: string;
  state: JsonNode & { status: string; metadata?: JsonNode; time?: { end?: number } };
}

export interface Message {
  parts: (ToolPart | { type: 'step-start' | 'text'; synthetic?: boolean })[];
}

export interface Hooks {
  'command.execute.before'(input: InSession & { command: string; arguments: string }): Promise<void>;
  'chat.message'(input: InSession, output: { parts: OpenCodePart[] }): Promise<void>;
  'experimental.chat.system.transform'(
    input: Partial<InSession>,
    output: { system: string[] },
  ): Promise<void>;
  'experimental.chat.messages.transform'(input: unknown, output: { messages: Message[] }): Promise<void>;
  'tool.execute.before'(input: ToolInput, output: { args: unknown }): Promise<void>;
  'tool.execute.after'(input: ToolInput, output: ToolOutput | undefined): Promise<void>;
  'experimental.text.complete'(input: InSession, output: { text: string }): Promise<void>;
  'experimental.session.compacting'(input: InSession): Promise<void>;
  event(input: { event: { type: string; properties: InSession } }): Promise<void>;
  dispose(): Promise<void>;
}
