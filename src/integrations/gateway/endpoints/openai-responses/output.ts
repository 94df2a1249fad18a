import { isRecord } from '../../../../util/index.ts';
import { type JsonNode, nodesAt, responsesFormat } from '../../../message-formats/index.ts';
import type { GatewayTurn } from '../../turn.ts';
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

/** Checks the items of one response. A stream sends each item twice, but a call is checked only once. */
export class OutputChecker {
  private readonly heldCalls: JsonNode[] = [];
  /** What replaced each item that the stream has sent, if anything did, until the final response repeats the item. */
  private readonly streamed = new Map<string, { replacement: JsonNode[] | undefined }[]>();
  private readonly sent: JsonNode[] = [];

  constructor(
    private readonly turn: GatewayTurn,
    private readonly options: OutputOptions,
  ) {}

  /** Returns the items for the client: this one, or what replaces it. */
  async checkStreamedItem(item: JsonNode, { hasStreamedText = false } = {}): Promise<JsonNode[]> {
    const key = keyOf(item);
    const replacement = await this.check(item, { isNewText: !hasStreamedText });
    this.streamed.set(key, [...(this.streamed.get(key) ?? []), { replacement }]);
    this.sent.push(...(replacement ?? [item]));
    return replacement ?? [item];
  }

  async checkResponse(response: JsonNode, { isStreamed = false } = {}): Promise<void> {
    await this.turn.sources.readFields(response);
    const output: JsonNode[] = [];
    for (const item of nodesAt(response, 'output', { required: !isStreamed })) {
      const earlier = this.streamed.get(keyOf(item))?.shift();
      const replacement =
        earlier && responsesFormat.isCall(item)
          ? earlier.replacement
          : await this.check(item, { isNewText: !earlier });
      output.push(...(replacement ?? [item]));
    }
    response.output &&= output;
    // Some servers repeat the text in this field.
    if (typeof response.output_text === 'string' && this.turn.isChanged) {
      const parts = output.flatMap((item) => (item.type === 'message' ? nodesAt(item, 'content') : []));
      response.output_text = parts.map(({ text }) => text ?? '').join('');
    }
    this.turn.reportHeldCalls(response);
    await this.options.onResponse(response.id, output.length > 0 ? output : this.sent, this.heldCalls);
  }

  /** If the item is a held call, returns a notice, and any call that lets the client go on. */
  private async check(
    item: JsonNode,
    { isNewText }: { isNewText: boolean },
  ): Promise<JsonNode[] | undefined> {
    const { turn } = this;
    if (await turn.noteCompaction(item)) return undefined;
    await responsesFormat.readReplyItem(item, turn.sources);
    if (responsesFormat.isCall(item)) {
      const notice = await turn.checkCall(responsesFormat.readCall(item));
      if (notice === undefined) return undefined;
      const standIn = turn.standInFor(item);
      if (!standIn) this.heldCalls.push(item);
      return [noticeItem(notice, this.options.wantsJson), ...(standIn ? [standIn] : [])];
    }
    for (const [, part] of displayedParts(item)) {
      await turn.sources.readPart(part);
      await turn.checkText(part, 'text', { isAnswer: isNewText && item.type === 'message' });
      await turn.checkText(part, 'refusal', { isAnswer: false });
    }
    return undefined;
  }
}
