import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { createSerialQueue, type Json, validate } from '../../util/index.ts';
import type { ToolCall, ToolDefinition } from '../call/index.ts';
import type { ContextInput, FilterResult, Source } from '../content/index.ts';
import { grantApproval } from './approvals.ts';
import { type CheckOptions, checkAction } from './check-action.ts';
import { checkOutput } from './check-output.ts';
import type { Decision } from './decision.ts';
import type { SessionEvent } from './events.ts';
import { filterContext } from './filter-context.ts';
import { isDrifting } from './health.ts';
import { type MemoryRead, readMemory, sealMessage, writeMemory } from './memory.ts';
import { type RegisteredTool, registerTools } from './register-tools.ts';
import type { MemoryStore, RollbackHook, SessionRuntime } from './runtime.ts';
import { functionSchema, type GuardSettings } from './settings.ts';
import { createSnapshot, type SessionSnapshot } from './snapshot.ts';
import { applyEvent, emptyState } from './state.ts';

export interface SessionOptions {
  /** Approvals are bound to it. The default is random. */
  id?: string;
  /** Whose memory and history this is, such as a user's id. Entries and seals are valid only within one scope. */
  scope?: string;
  /** `unseen` where the user's words never reach the guard, as behind a proxy. */
  task?: 'seen' | 'unseen';
  /** The folder that the agent works in. By default it is inferred from relative paths and the user's messages. */
  workspace?: string;
  /** State to checkpoint, and to restore after an attack. */
  hooks?: RollbackHook[];
  /** The default lasts as long as the session. */
  memory?: MemoryStore;
}

export interface SessionStatus {
  /** Untrusted content has been read. */
  tainted: boolean;
  /** 0 to 4. Each level restricts one more risk tier, from the highest down. */
  degradation: number;
  /** The checks that a crossing call needs: 1 is the rules, 2 adds the judge, and 3 adds the counterfactual check. */
  minimumTier: number;
  /** Too many recent events were violations. */
  drifting: boolean;
}

/** One conversation of one user. Its methods run in the order in which they are called. */
export interface Session {
  readonly id: string;
  readonly status: SessionStatus;
  /** Give it everything before the model sees it, and give the model `content`. */
  filterContext<Content>(input: ContextInput<Content>): Promise<FilterResult<Content>>;
  /** Call it before every tool call, and run the call only on `allow`. Never rejects. */
  checkAction(call: ToolCall, options?: CheckOptions): Promise<Decision>;
  /**
   * Removes the links and images through which an answer could leak data, and notes what the user is then shown.
   * With `isPart`, as for a piece of a stream, it notes nothing: give the whole to `recordAnswer`.
   */
  checkOutput<Content>(answer: Content, options?: { isPart?: boolean }): Promise<FilterResult<Content>>;
  /** What the agent said to the user. If it proposed something, the user's next yes or no applies to that. */
  recordAnswer(text: string): Promise<void>;
  /** Scans tool definitions, and remembers them to detect changes. With `accept`, a changed one replaces the old. */
  registerTools(tools: ToolDefinition[], options?: { accept?: boolean }): Promise<RegisteredTool[]>;
  /** The agent's reasoning, for the judge to read. It never counts as evidence for a call. */
  recordReasoning(text: string): Promise<void>;
  /**
   * Says that the model has content that the guard never saw, or that the session's earlier state was lost. From then
   * on the session is tainted, and a call that crosses is held unless the user asked for it and named its targets.
   * `reason` completes "because", as in "the provider searched the web".
   */
  recordUnseen(reason: string): Promise<void>;
  /** Lets this tool run once with exactly these arguments, where the verdict would be `ask`. */
  approve(call: ToolCall): Promise<{ expiresAt: number }>;
  readonly memory: {
    /** `source` is who wrote the value. The default is the agent. */
    write(key: string, value: Json, options?: { source?: Source }): Promise<FilterResult<Json>>;
    /** Also counts as reading the value, with the taint that it was written with. */
    read(key: string): Promise<MemoryRead | undefined>;
    /** Proves to a later session that the user wrote this message. */
    seal(content: unknown): string;
  };
  toJSON(): SessionSnapshot;
}

const optionsSchema = z
  .strictObject({
    id: z.string().min(1),
    scope: z.string(),
    workspace: z.string().trim().min(1).max(4096),
    task: z.enum(['seen', 'unseen']),
    hooks: z
      .array(z.object({ name: z.string(), snapshot: functionSchema, restore: functionSchema }))
      .refine(
        (hooks) => new Set(hooks.map(({ name }) => name)).size === hooks.length,
        'give each hook a different name',
      ),
    memory: z.custom(
      (store) => typeof (store as MemoryStore)?.get === 'function',
      'expected get, set and delete',
    ),
  })
  .partial();

const MAX_REASONING_LENGTH = 2000;
const MAX_REASON_LENGTH = 300;
const MAX_ANSWER_LENGTH = 8000;

const runtimes = new WeakMap<Session, SessionRuntime>();

/** For an adapter that keeps copies of a session in sync, by passing on its events. */
export function runtimeOf(session: Session): SessionRuntime {
  return runtimes.get(session) as SessionRuntime;
}

export function createSession(
  settings: GuardSettings,
  options: SessionOptions,
  events: SessionEvent[] = [],
): Session {
  validate(optionsSchema, options, { locate: () => 'session' });
  const { id = randomUUID(), scope = '', hooks = [], memory: store = new Map<string, string>() } = options;
  const state = emptyState(id, settings);
  const record: SessionRuntime['record'] = (event, precomputed) =>
    applyEvent(state, event, settings, precomputed);
  const runtime: SessionRuntime = { scope, settings, state, hooks, store, record };
  if (options.task === 'unseen') record({ type: 'task-unseen' });
  if (options.workspace !== undefined) record({ type: 'workspace', folder: options.workspace });
  for (const event of events) record(event);

  const recordAnswer = (text: string): void =>
    record({ type: 'answer', text: text.slice(-MAX_ANSWER_LENGTH) });

  // Parallel tool calls must not interleave, or the same events could give different verdicts.
  const enqueue = createSerialQueue();
  let pendingReads = 0;

  const session: Session = {
    id,
    get status() {
      const { degradation, minimumTier } = state.health;
      const drifting = isDrifting(state.health, settings.policy);
      return { tainted: state.history.taintSources.length > 0, degradation, minimumTier, drifting };
    },
    filterContext(input) {
      pendingReads++;
      return enqueue(() => filterContext(runtime, input).finally(() => pendingReads--));
    },
    checkAction: (call, checkOptions = {}) => enqueue(() => checkAction(runtime, call, checkOptions)),
    checkOutput: (answer, { isPart = false } = {}) =>
      enqueue(() => {
        const result = checkOutput(runtime, answer);
        if (!isPart && typeof result.content === 'string') recordAnswer(result.content);
        return result;
      }),
    recordAnswer: (text) => enqueue(() => recordAnswer(String(text))),
    registerTools: (tools, { accept = false } = {}) => enqueue(() => registerTools(runtime, tools, accept)),
    recordReasoning: (text) =>
      enqueue(() => record({ type: 'reasoning', text: String(text).slice(-MAX_REASONING_LENGTH) })),
    recordUnseen: (reason) =>
      enqueue(() => record({ type: 'unseen', reason: String(reason).slice(0, MAX_REASON_LENGTH) })),
    approve: (call) => enqueue(() => grantApproval(settings, id, call)),
    memory: {
      write: (key, value, { source = 'agent' } = {}) =>
        enqueue(() => writeMemory(runtime, key, value, source)),
      read: (key) => enqueue(() => readMemory(runtime, key)),
      seal: (content) => sealMessage(runtime, content),
    },
    toJSON: () => createSnapshot(runtime, pendingReads > 0),
  };
  runtimes.set(session, runtime);
  return session;
}
