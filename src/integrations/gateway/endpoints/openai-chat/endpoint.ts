import { isRecord, recordOrEmpty } from '../../../../util/index.ts';
import {
  type ChatCall,
  chatFormat,
  type JsonNode,
  LEGACY_CALL,
  nodeAt,
  nodesAt,
  textOfContent,
} from '../../../message-formats/index.ts';
import type { GatewayTurn, TextStream } from '../../turn.ts';
import type { GatewayEndpoint, StreamFilter } from '../endpoint.ts';
import { CallAssembler } from './call-assembler.ts';

/** Fields beside the answer that a chat window shows, so that their links must be checked too. */
const SIDE_TEXTS = ['reasoning', 'reasoning_content', 'refusal'];
/** Where Gemini, and proxies in front of it, put a call's thought signature. */
const SIGNATURE_FIELDS = ['extra_content', 'provider_specific_fields', 'thought_signature'];

const objectsIn = (list: unknown): JsonNode[] => (Array.isArray(list) ? list.filter(isRecord) : []);

/** Replaces the calls of a message, or of a stream's delta. */
function setCalls(message: JsonNode, calls: ChatCall[]): JsonNode {
  const toolCalls = calls.filter((call) => !call[LEGACY_CALL]);
  delete message.tool_calls;
  if (message.function_call) delete message.function_call;
  if (toolCalls.length > 0) message.tool_calls = toolCalls;
  for (const call of calls) if (call[LEGACY_CALL]) message.function_call = call.function;
  return message;
}

function finishReasonFor(reason: unknown, hasCalls: boolean): unknown {
  return !hasCalls && (reason === 'tool_calls' || reason === 'function_call') ? 'stop' : reason;
}

/** OpenRouter gives Gemini's signature as an entry of `reasoning_details` that has the id of its call. */
function signaturesIn(message: JsonNode): JsonNode[] {
  return objectsIn(message.reasoning_details).filter(
    ({ type, format, id }) => type === 'reasoning.encrypted' && String(format).startsWith('google') && id,
  );
}

/**
 * Gemini signs only the first of parallel calls, and refuses a history whose first call is unsigned. So if that call is
 * held, its signature moves to the first allowed call.
 */
function moveSignature([signed]: JsonNode[], [next]: JsonNode[], signatures: JsonNode[]): void {
  if (!signed || !next || next === signed) return;
  for (const field of SIGNATURE_FIELDS) {
    if (signed[field] && !/thought_signature":"/.test(JSON.stringify({ [field]: next[field] })))
      next[field] = isRecord(signed[field])
        ? { ...(next[field] as JsonNode), ...signed[field] }
        : signed[field];
  }
  if (signatures.some(({ id }) => id === next.id)) return;
  for (const signature of signatures) if (signature.id === signed.id) signature.id = next.id;
}

/** Reads what a reply or a chunk says that the provider fetched, at every level where servers put it. */
async function readChatSources(reply: JsonNode, { sources }: GatewayTurn): Promise<void> {
  await sources.readFields(reply);
  for (const choice of nodesAt(reply, 'choices')) {
    await sources.readFields(choice);
    for (const message of objectsIn([choice.message, choice.delta])) {
      await sources.readFields(message);
      for (const part of objectsIn(message.content)) await sources.readPart(part);
    }
  }
}

async function checkChatReply(reply: JsonNode, turn: GatewayTurn, noticeField: string): Promise<void> {
  await readChatSources(reply, turn);
  for (const choice of nodesAt(reply, 'choices', { required: true })) {
    const message = nodeAt(choice, 'message');
    for (const field of SIDE_TEXTS) await turn.checkText(message, field, { isAnswer: false });
    await turn.checkText(message, 'content');
    const calls = chatFormat.callsIn(message);
    const { allowed, notice } = await turn.checkCalls(calls, chatFormat.readCall);
    if (!notice) continue;
    moveSignature(calls, allowed, signaturesIn(message));
    setCalls(message, allowed);
    const text = message[noticeField];
    if (Array.isArray(text)) message[noticeField] = [...text, { type: 'text', text: notice }];
    else message[noticeField] = text ? `${text}\n\n${notice}` : notice;
    choice.finish_reason = finishReasonFor(choice.finish_reason, allowed.length > 0);
  }
}

/** The state of one choice in a stream. Its text passes through, and its calls are buffered until it finishes. */
class StreamedChoice {
  readonly assembler = new CallAssembler();
  allowedCalls = 0;
  isFinished = false;
  private readonly textsByField = new Map<string, TextStream>();
  /** A signature names a call, so it is buffered with the calls. */
  private readonly signatures: JsonNode[] = [];
  private hasContent = false;

  constructor(private readonly turn: GatewayTurn) {}

  /** Removes what must be buffered from a chunk's choice, and returns whether that changed the choice. */
  async filter(choice: JsonNode): Promise<boolean> {
    const delta = choice.delta ? nodeAt(choice, 'delta') : {};
    const fragments = chatFormat.callsIn(delta);
    this.assembler.add(fragments);
    if (fragments.length > 0) setCalls(delta, []);
    const signatures = signaturesIn(delta);
    this.signatures.push(...signatures);
    const details = delta.reasoning_details as JsonNode[];
    if (signatures.length > 0) delta.reasoning_details = details.filter((item) => !signatures.includes(item));
    this.hasContent ||= Boolean(delta.content);
    const hasChangedText = await this.filterTexts(delta);
    // Some servers add a whole message, which a client would prefer to the deltas that were checked.
    const hadMessage = Boolean(choice.message) && delete choice.message;
    return fragments.length + signatures.length > 0 || hasChangedText || hadMessage;
  }

  /** Checks the buffered calls, and returns the deltas that remain to be sent. */
  async finish(noticeField: string): Promise<JsonNode[]> {
    const deltas: JsonNode[] = [];
    for (const [field, text] of this.textsByField) {
      const rest = await text.end();
      if (rest) deltas.push({ [field]: rest });
    }
    const calls = this.assembler.take();
    const { allowed, notice } = await this.turn.checkCalls(calls, chatFormat.readCall);
    this.isFinished = true;
    const gap = noticeField === 'content' && this.hasContent ? '\n\n' : '';
    if (notice) deltas.push({ [noticeField]: gap + notice });
    moveSignature(calls, allowed, this.signatures);
    for (const call of allowed) {
      call.type ||= call.custom ? 'custom' : 'function';
      call.index = this.allowedCalls++;
      deltas.push(setCalls({}, [call]));
    }
    if (this.signatures.length > 0) deltas.push({ reasoning_details: this.signatures.splice(0) });
    return deltas;
  }

  private async filterTexts(delta: JsonNode): Promise<boolean> {
    let isChanged = false;
    for (const field of [...SIDE_TEXTS, 'content']) {
      const piece = delta[field];
      const isAnswer = field === 'content';
      if (piece && typeof piece === 'string') {
        const text = this.textsByField.get(field) ?? this.turn.streamText({ isAnswer });
        this.textsByField.set(field, text);
        delta[field] = await text.push(piece);
      } else if (piece) await this.turn.checkText(delta, field, { isAnswer });
      // The last word of the reasoning is sent when the answer begins.
      else if (delta.content && this.textsByField.has(field))
        delta[field] = (await this.textsByField.get(field)?.end()) || piece;
      isChanged ||= delta[field] !== piece;
    }
    return isChanged;
  }
}

function checkChatStream(turn: GatewayTurn, noticeField: string): StreamFilter {
  const choices = new Map<unknown, StreamedChoice>();
  /** The chunks from the one that finishes a call onwards. Some servers report a search only in the very last one. */
  const buffered: JsonNode[] = [];
  let envelope: JsonNode = {};
  let hasFailed = false;

  function chunkOf(index: unknown, delta: JsonNode, finish_reason: unknown = null): JsonNode {
    const { id, object, created, model } = envelope;
    return { id, object, created, model, choices: [{ index, delta, finish_reason }] };
  }

  function stateOf({ index = 0 }: JsonNode): StreamedChoice {
    const state = choices.get(index) ?? new StreamedChoice(turn);
    choices.set(index, state);
    return state;
  }

  async function check(chunk: JsonNode): Promise<JsonNode[] | undefined> {
    if (chunk.id) envelope = chunk;
    const inserted: JsonNode[] = [];
    let isChanged = false;
    for (const choice of nodesAt(chunk, 'choices')) {
      const { index = 0, finish_reason: reason } = choice;
      const state = stateOf(choice);
      isChanged = (await state.filter(choice)) || isChanged;
      const deltas = reason && !hasFailed ? await state.finish(noticeField) : [];
      if (deltas.length === 0) continue;
      if (Object.keys(recordOrEmpty(choice.delta)).length > 0) deltas.unshift(recordOrEmpty(choice.delta));
      inserted.push(...deltas.map((delta) => chunkOf(index, delta)));
      Object.assign(choice, { delta: {}, finish_reason: finishReasonFor(reason, state.allowedCalls > 0) });
      turn.reportHeldCalls(chunk);
    }
    return isChanged || inserted.length > 0 ? [...inserted, chunk] : undefined;
  }

  async function checkBuffered(): Promise<JsonNode[]> {
    const checked: JsonNode[] = [];
    for (const chunk of buffered.splice(0)) checked.push(...((await check(chunk)) ?? [chunk]));
    return checked;
  }

  const finishesCall = (choice: JsonNode): boolean =>
    Boolean(choice.finish_reason) &&
    (stateOf(choice).assembler.calls.length > 0 ||
      chatFormat.callsIn(recordOrEmpty(choice.delta)).length > 0);

  return {
    async event(chunk) {
      hasFailed ||= Boolean(chunk.error);
      await readChatSources(chunk, turn);
      if (buffered.length === 0 && !nodesAt(chunk, 'choices').some(finishesCall)) return check(chunk);
      buffered.push(chunk);
      return hasFailed ? checkBuffered() : [];
    },

    isOver: () => hasFailed,

    async end(hasDoneMarker) {
      if (hasFailed) return [];
      const last = await checkBuffered();
      const areAllFinished = choices.size > 0 && [...choices.values()].every(({ isFinished }) => isFinished);
      if (!hasDoneMarker && !areAllFinished) return undefined;
      for (const [index, state] of choices) {
        const wasFinished = state.isFinished;
        const chunks = (await state.finish(noticeField)).map((delta) => chunkOf(index, delta));
        if (!wasFinished && chunks.length > 0)
          chunks.push(chunkOf(index, {}, state.allowedCalls > 0 ? 'tool_calls' : 'stop'));
        turn.reportHeldCalls(chunks.at(-1) ?? {});
        last.push(...chunks);
      }
      return last;
    },
  };
}

export const chatEndpoint: GatewayEndpoint = {
  async readRequest(request, history) {
    chatFormat.readRequest(request, history);
    // A client that asked for JSON would fail to parse a notice in the content.
    const wantsJson = String(recordOrEmpty(request.response_format).type).startsWith('json');
    const noticeField = wantsJson ? 'refusal' : 'content';
    return {
      checkReply: (reply, turn) => checkChatReply(reply, turn, noticeField),
      checkStream: (turn) => checkChatStream(turn, noticeField),
    };
  },
  judgeRequest: (system, content) => ({
    messages: [
      { role: 'system', content: system },
      { role: 'user', content },
    ],
  }),
  judgeAnswer: (reply) => textOfContent(nodeAt(nodesAt(reply, 'choices')[0] ?? {}, 'message').content),
};
