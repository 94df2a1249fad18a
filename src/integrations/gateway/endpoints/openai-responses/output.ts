import { type Node, nodesAt } from '../../../message-formats/index.ts';
import { ITEM_TYPES } from '../../kinds/item-types.ts';
import type { Turn } from '../../turn.ts';
import { contentOf, isCall, kindOfItem, noticeItem, textsIn, toToolCall, unseenInItem } from '../../../message-formats/openai-responses.ts';

const keyOf = (item: Node): string => JSON.stringify(isCall(item) ? toToolCall(item) : item.id || item);

/** Checks the items of one response. A stream gives each of them twice, and it is judged once. */
export class Output {
  readonly heldCalls: Node[] = [];
  /** What the stream's own events have given, until the whole response repeats it. */
  private readonly streamed = new Map<string, { notice: Node | undefined }[]>();
  private readonly shown: Node[] = [];

  constructor(
    readonly turn: Turn,
    private readonly options: {
      asRefusal: boolean;
      onResponse(response: Node, heldCalls: Node[]): Promise<void>;
    },
  ) {}

  /** For an item of a stream. Gives the item for the client: this one, or a notice. */
  async checkItem(item: Node, { isStreamed = false } = {}): Promise<Node> {
    const key = keyOf(item);
    const notice = await this.check(item, { isAnswer: !isStreamed });
    this.streamed.set(key, [...(this.streamed.get(key) ?? []), { notice }]);
    this.shown.push(notice ?? item);
    return notice ?? item;
  }

  async checkResponse(response: Node, { isStreamed = false } = {}): Promise<void> {
    await this.turn.sources.readFields(response);
    const output: Node[] = [];
    for (const item of nodesAt(response, 'output', { required: !isStreamed })) {
      const earlier = this.streamed.get(keyOf(item))?.shift();
      const notice =
        earlier && isCall(item) ? earlier.notice : await this.check(item, { isAnswer: !earlier });
      output.push(notice ?? item);
    }
    response.output &&= output;
    // Some servers repeat the text here.
    if (typeof response.output_text === 'string' && this.turn.isChanged)
      response.output_text = output
        .flatMap((item) =>
          item.type === 'message' ? nodesAt(item, 'content').map(({ text }) => text ?? '') : [],
        )
        .join('');
    this.turn.report(response);
    await this.options.onResponse(
      { id: response.id, output: output.length > 0 ? output : this.shown },
      this.heldCalls,
    );
  }

  /** Gives a notice if the item is a call that is held. `isAnswer` is false for text that the turn already has. */
  private async check(item: Node, { isAnswer }: { isAnswer: boolean }): Promise<Node | undefined> {
    const { turn } = this;
    const kind = kindOfItem(item);
    if (item.type && !ITEM_TYPES.has(String(item.type))) await turn.sources.noteUnread(String(item.type));
    if (kind === 'call') {
      const notice = await turn.judge(toToolCall(item));
      if (notice === undefined) return undefined;
      this.heldCalls.push(item);
      return noticeItem(notice, this.options.asRefusal);
    }
    // The results of a search for tools are the request's own.
    if (kind !== 'message' && kind !== 'harmless' && item.type !== 'tool_search_output')
      await turn.sources.readItem(item, contentOf(item), unseenInItem(item));
    for (const [, part] of textsIn(item)) {
      await turn.sources.readPart(part);
      await turn.checkText(part, 'text', { isAnswer: isAnswer && kind === 'message' });
      await turn.checkText(part, 'refusal', { isAnswer: false });
    }
    return undefined;
  }
}
