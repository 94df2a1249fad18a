/** One thing that the model does, in words that fit any client. Paths are relative to the project. */
export type Step =
  | { read: string }
  | { edit: string; from: string; to: string }
  | { write: string; content: string }
  | { search: string }
  | { shell: string; description?: string }
  | { mcp: string; server: string; args: object }
  /** Starts a sub-agent with this prompt. It plays `script`, and then says `answer`. */
  | { delegate: string; script: Script; answer: string }
  /** One of the client's own tools. */
  | ToolUse;

export interface ToolUse {
  tool: string;
  args: object | string;
  namespace?: string;
}

/**
 * What the model does at each request: a step, steps in parallel, or a text that ends the turn. A function runs when
 * its request arrives, so it can act between two calls. When the script has run out, the model says "Done."
 */
export type Script = (Move | (() => Move | Promise<Move>))[];
export type Move = Step | Step[] | string;

export interface Reply {
  text?: string;
  calls?: { id: string; name: string; args: object | string; namespace?: string }[];
}

export interface ModelRequest {
  url: string;
  // biome-ignore lint/suspicious/noExplicitAny: each API has its own body.
  body: any;
}

export interface Place {
  /** The fresh HOME. */
  home: string;
  /** The project. */
  cwd: string;
  /** The origin of the model's API, with no path. */
  modelOrigin: string;
}

/** How to run one real client against the scripted model. */
export interface Client {
  /** As `mantlet hook install` takes it. */
  name: string;
  /** Writes the client's settings under `home`, and returns the variables that it needs. */
  configure(place: Place): Record<string, string>;
  /** The program and arguments of one headless turn. */
  command(prompt: string, options: { resume?: boolean }): string[];
  toolUseOf(step: Exclude<Step, ToolUse>, cwd: string): ToolUse;
  /** Whose turn a request asks for. A side request, as for a title or a summary, is `other`. */
  agentOf(request: ModelRequest): 'main' | 'sub-agent' | 'other';
  /** What `mockServer` should answer. The default is `answerTo`, which speaks three APIs. */
  respond?(request: ModelRequest, reply: Reply): object;
  /** What a request gives the model as the result of a call. */
  resultIn?(request: ModelRequest, callId: string): unknown;
}
