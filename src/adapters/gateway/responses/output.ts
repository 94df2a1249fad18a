import { type Node, nodesAt } from '../../wire-node.ts';
import type { Turn } from '../turn.ts';
import { isCall, isProviderItem, noticeItem, toToolCall } from './items.ts';

/** Checks the items of one response. A stream gives each of them twice, and it is judged once. */
export class Output {
  readonly heldCalls: Node[] = [];
  /** What the client was given, by the upstream's call or the id of its item. */
  private readonly checked = new Map<string, Node>();

  constructor(
    readonly turn: Turn,
    private readonly options: {
      asRefusal: boolean;
      onResponse(response: Node, heldCalls: Node[]): Promise<void>;
    },
  ) {}

  /** The item to give the client: this one, or a notice. */
  async checkItem(item: Node, { isTextChecked = false } = {}): Promise<Node> {
    const key = JSON.stringify(isCall(item) ? toToolCall(item) : item.id || item);
    const shown = this.checked.get(key) ?? (await this.check(item, isTextChecked));
    this.checked.set(key, shown);
    this.turn.isChanged ||= shown !== item;
    return shown;
  }

  async checkResponse(response: Node): Promise<void> {
    const output: Node[] = [];
    for (const item of nodesAt(response, 'output', { required: true }))
      output.push(await this.checkItem(item));
    response.output = output;
    // Some servers repeat the text here.
    if (typeof response.output_text === 'string' && this.turn.isChanged)
      response.output_text = output
        .flatMap((item) =>
          item.type === 'message' ? nodesAt(item, 'content').map(({ text }) => text ?? '') : [],
        )
        .join('');
    this.turn.report(response);
    await this.options.onResponse(
      { id: response.id, output: output.length > 0 ? output : [...this.checked.values()] },
      this.heldCalls,
    );
  }

  private async check(item: Node, isTextChecked: boolean): Promise<Node> {
    if (isCall(item)) {
      const notice = await this.turn.judge(toToolCall(item));
      if (notice === undefined) return item;
      this.heldCalls.push(item);
      return noticeItem(notice, this.options.asRefusal);
    }
    if (item.type === 'message' && !isTextChecked)
      for (const part of nodesAt(item, 'content')) await this.turn.checkText(part, 'text');
    // A generated image is no text, and far too long to be read as one.
    if (isProviderItem(item))
      await this.turn.readProviderItem(item.type === 'image_generation_call' ? { type: item.type } : item);
    return item;
  }
}
