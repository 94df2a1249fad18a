import { isRecord } from '../../../../util/index.ts';
import { type JsonNode, nodesAt, responsesFormat } from '../../../message-formats/index.ts';
import type { CallOutcome, GatewayTurn } from '../../turn.ts';
import { noticeItem } from './notices.ts';

interface OutputOptions {
  wantsJson: boolean;
  onResponse(id: unknown, output: JsonNode[], heldCalls: JsonNode[]): Promise<void>;
}

const keyOf = (item: JsonNode): string =>
  JSON.stringify(responsesFormat.isCall(item) ? responsesFormat.readCall(item) : item.id || item);

/** The parts of an item that a chat window shows, each with its position, such as "content 0". */
export function displayedParts(item: JsonNode): [position: string, part: JsonNode][] {
  // A message must have parts, but servers differ on what reasoning holds.
  const hasParts = (list: string) => Array.isArray(item[list]) && item[list].every(isRecord);
  const reasoningLists = item.type === 'reasoning' ? ['summary', 'content'].filter(hasParts) : [];
  return (item.type === 'message' ? ['content'] : reasoningLists).flatMap((list) =>
    nodesAt(item, list).map((part, index): [string, JsonNode] => [`${list} ${index}`, part]),
  );
}

/** An item of the upstream's. For a call, `call` says what became of it. */
export interface CheckedItem {
  item: JsonNode;
  call?: CallOutcome;
  /** What replaces a held call. It is made once, so that its id is the same wherever a stream repeats it. */
  replacement?: JsonNode[];
}

/** Checks the items of one response. A stream sends each item twice, but a call is checked only once. */
export class OutputChecker {
  private readonly heldCalls: JsonNode[] = [];
  /** The items that the stream has had, until the final response repeats them. */
  private readonly streamed = new Map<string, CheckedItem[]>();
  private readonly allStreamed: CheckedItem[] = [];

  constructor(
    private readonly turn: GatewayTurn,
    private readonly options: OutputOptions,
  ) {}

  async checkStreamedItem(item: JsonNode, { hasStreamedText = false } = {}): Promise<CheckedItem> {
    const key = keyOf(item);
    const checked = await this.check(item, { isNewText: !hasStreamedText });
    this.streamed.set(key, [...(this.streamed.get(key) ?? []), checked]);
    this.allStreamed.push(checked);
    return checked;
  }

  /** Returns the items for the client: this one, or a notice and any call that lets the client go on. */
  itemsFor(checked: CheckedItem): JsonNode[] {
    const { item, call } = checked;
    if (call?.isWaiting) throw new Error('A call was sent before its wait had ended.');
    if (call?.notice === undefined) return [item];
    if (!checked.replacement) {
      const standIn = this.turn.standInFor(item);
      if (!standIn) this.heldCalls.push(item);
      checked.replacement = [noticeItem(call.notice, this.options.wantsJson), ...(standIn ? [standIn] : [])];
    }
    return checked.replacement;
  }

  async checkResponse(response: JsonNode, { isStreamed = false } = {}): Promise<void> {
    await this.turn.sources.readFields(response);
    const checked: [JsonNode, CheckedItem][] = [];
    for (const item of nodesAt(response, 'output', { required: !isStreamed })) {
      const earlier = this.streamed.get(keyOf(item))?.shift();
      const isRepeatedCall = earlier && responsesFormat.isCall(item);
      checked.push([item, isRepeatedCall ? earlier : await this.check(item, { isNewText: !earlier })]);
    }
    await this.turn.waitForAnswers({ hasFailed: response.status === 'failed' });
    const sent = this.allStreamed.flatMap((item) => this.itemsFor(item));
    const output = checked.flatMap(([item, outcome]) =>
      this.itemsFor(outcome).map((own) => (own === outcome.item ? item : own)),
    );
    response.output &&= output;
    // Some servers repeat the text in this field.
    if (typeof response.output_text === 'string' && this.turn.isChanged) {
      const parts = output.flatMap((item) => (item.type === 'message' ? nodesAt(item, 'content') : []));
      response.output_text = parts.map(({ text }) => text ?? '').join('');
    }
    this.turn.reportHeldCalls(response);
    await this.options.onResponse(response.id, output.length > 0 ? output : sent, this.heldCalls);
  }

  private async check(item: JsonNode, { isNewText }: { isNewText: boolean }): Promise<CheckedItem> {
    const { turn } = this;
    if (await turn.noteCompaction(item)) return { item };
    await responsesFormat.readReplyItem(item, turn.sources);
    if (responsesFormat.isCall(item))
      return { item, call: await turn.checkCall(responsesFormat.readCall(item)) };
    for (const [, part] of displayedParts(item)) {
      await turn.sources.readPart(part);
      await turn.checkText(part, 'text', { isAnswer: isNewText && item.type === 'message' });
      await turn.checkText(part, 'refusal', { isAnswer: false });
    }
    return { item };
  }
}
