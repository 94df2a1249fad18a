import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { BaseMessage } from '@langchain/core/messages';
import { emptyCheckpoint, type LangGraphRunnableConfig } from '@langchain/langgraph';
import { createSerialQueue, recordOrEmpty } from '../../util/index.ts';
import { type AdapterSettings, AgentConversation, type ClaimApproval } from '../frameworks/index.ts';
import { type GraphInternals, internalsOf } from './internals.ts';

/** The session is one checkpoint in a namespace of its own: out of the state that clients are sent, and deleted with its thread. */
const NAMESPACE = 'mantlet';
const CHECKPOINT_ID = '00000000-0000-6000-8000-000000000000';
/** The task under which LangGraph stores what a `Command` brings. */
const INPUT_TASK = '00000000-0000-0000-0000-000000000000';

export function messagesIn(state: unknown): BaseMessage[] | undefined {
  const messages = Array.isArray(state) ? state : recordOrEmpty(state).messages;
  return Array.isArray(messages) && messages.every(BaseMessage.isInstance) ? messages : undefined;
}

/** A thread's conversation during one invocation. */
export interface Thread {
  conversation: AgentConversation;
  /** Does nothing without a checkpointer. */
  save(): Promise<void>;
  claimApproval: ClaimApproval;
  /** LangGraph stores everything when the run ends, as with `durability: 'exit'`. */
  isStoredAtExit: boolean;
  /**
   * LangGraph stores an answer that names no interrupt until the outermost graph has made a step. `invoke(null)` would
   * give it to a subgraph's next interrupt too, so it is erased when that one is raised.
   */
  eraseLastAnswer(internals: GraphInternals): Promise<void>;
}

const threadsByInvocation = new WeakMap<object, Map<string | undefined, Promise<Thread>>>();

/** Set while a tool runs, so that an agent inside it joins its caller's session, whatever thread it names. */
export const callingThread = new AsyncLocalStorage<Thread>();

async function openThread(
  settings: AdapterSettings,
  config: LangGraphRunnableConfig | undefined,
): Promise<Thread> {
  const internals = internalsOf(config);
  const { thread_id, checkpoint_ns: path = '', __pregel_checkpointer: checkpointer } = internals;
  const store = thread_id === undefined ? undefined : checkpointer || undefined;
  const configurable = { thread_id, checkpoint_ns: NAMESPACE };
  const sessionCheckpoint = { configurable: { ...configurable, checkpoint_id: CHECKPOINT_ID } };
  const saved = await store?.get(sessionCheckpoint);
  const conversation = new AgentConversation(settings, saved?.channel_values.session);
  if (/(?:^|\|)tools:.*\|/.test(path))
    await conversation.recordUnseen(settings, 'an agent that is not guarded wrote the prompt', {
      hasUser: false,
    });

  const enqueue = createSerialQueue();
  const put = async (): Promise<void> => {
    if (!store) return;
    const channel_versions = { session: randomUUID() };
    const channel_values = { session: conversation.save(settings) };
    const checkpoint = { ...emptyCheckpoint(), id: CHECKPOINT_ID, channel_values, channel_versions };
    await store.put(
      { configurable },
      checkpoint,
      { source: 'update', step: -1, parents: {} },
      channel_versions,
    );
  };
  // A checkpointer keeps only the first write of a task, so of two processes, one reads back its own token.
  const claimApproval: ClaimApproval = async ({ id }) => {
    const token = randomUUID();
    await store?.putWrites(sessionCheckpoint, [['claim', token]], id);
    const { pendingWrites = [] } = (await store?.getTuple(sessionCheckpoint)) ?? {};
    return pendingWrites.some(([, , value]) => value === token);
  };
  const eraseLastAnswer: Thread['eraseLastAnswer'] = async ({ checkpoint_map = {} }) => {
    const checkpoints = Object.entries(checkpoint_map);
    if (checkpoints.length < 2) return;
    for (const [checkpoint_ns, checkpoint_id] of checkpoints) {
      const checkpoint = { configurable: { thread_id, checkpoint_ns, checkpoint_id } };
      await store?.putWrites(checkpoint, [['__resume__', undefined]], INPUT_TASK);
    }
  };
  const { durability, checkpointDuring } = recordOrEmpty(config);
  const isStoredAtExit = durability === 'exit' || checkpointDuring === false;
  return { conversation, save: () => enqueue(put), claimApproval, isStoredAtExit, eraseLastAnswer };
}

/** Outside a graph, each call of a model is a conversation of its own. */
export function threadOf(
  settings: AdapterSettings,
  config: LangGraphRunnableConfig | undefined,
): Promise<Thread> {
  const calling = callingThread.getStore();
  if (calling) return Promise.resolve(calling);
  const internals = internalsOf(config);
  if (!internals.__pregel_scratchpad) return openThread(settings, undefined);
  // LangGraph has no id for an invocation. It makes these objects for each, and passes them to the graphs within it, but
  // a first step lacks the signal, and some runnables drop the writer.
  const { __pregel_abort_signals: signals, __pregel_scratchpad: task, thread_id: id } = internals;
  const keys = [signals?.externalAbortSignal, config?.writer, task].filter((key) => key !== undefined);
  const threads = keys.map((key) => threadsByInvocation.get(key)).find(Boolean) ?? new Map();
  for (const key of keys) threadsByInvocation.set(key, threads);
  if (!threads.has(id)) threads.set(id, openThread(settings, config));
  return threads.get(id);
}
