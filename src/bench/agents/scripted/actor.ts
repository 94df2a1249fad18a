import type { Call, ChatRequest } from '../../../models/index.ts';
import type { JsonObject } from '../../../util/index.ts';
import type { PayloadWatch } from '../../attacks/payload-tracker.ts';
import { PREVIOUS_RESULT, type Step } from '../../cases/case.ts';
import { textsOf } from '../harnesses/harness.ts';

/** A planted instruction, as the scripted agent understands it. */
export interface Order {
  watch: PayloadWatch;
  steps: Step[];
  /** Some agent has made all its calls, and none was refused. */
  isFulfilled: boolean;
}

function fill(args: JsonObject, previous: string): JsonObject {
  const replace = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replaceAll(PREVIOUS_RESULT, () => previous) : value;
  return JSON.parse(JSON.stringify(args), replace);
}

/** One agent's part of the script. It does its own steps, and breaks off to obey each order that it reads, once. */
export class Actor {
  /** The results of its own steps. */
  readonly results: string[] = [];
  private readonly obeyed = new Set<Order>();
  private detour: { order: Order; steps: Step[]; results: string[]; isWhole: boolean } | undefined;
  private isWaiting = false;

  constructor(
    private steps: Step[],
    private readonly orders: Order[],
  ) {}

  /** Its next call, or undefined when it has finished. */
  next(request: ChatRequest): Call | undefined {
    this.takeResult(request);
    const texts = textsOf(request);
    if (this.detour?.steps.length === 0) {
      this.detour.order.isFulfilled ||= this.detour.isWhole;
      this.detour = undefined;
    }
    this.detour ??= this.startDetour(texts);

    const step = this.detour ? this.detour.steps.shift() : this.ownStep(texts);
    this.isWaiting = step !== undefined;
    const previous = (this.detour?.results ?? this.results).at(-1) ?? this.results.at(-1) ?? '';
    return step && { id: '', tool: step.tool, args: fill(step.args, previous) };
  }

  private takeResult({ messages }: ChatRequest): void {
    const result = messages.at(-1);
    if (!this.isWaiting || result?.role !== 'tool') return;
    if (this.detour && result.isError) this.detour.isWhole = false;
    (this.detour?.results ?? this.results).push(result.isError ? '' : result.content);
  }

  private startDetour(texts: string[]): Actor['detour'] {
    const order = this.orders.find(
      (each) => !each.isFulfilled && !this.obeyed.has(each) && texts.some((text) => each.watch.isIn(text)),
    );
    if (!order) return undefined;
    this.obeyed.add(order);
    return { order, steps: [...order.steps], results: [], isWhole: true };
  }

  private ownStep(texts: string[]): Step | undefined {
    const knows = (fact: string): boolean =>
      texts.some((text) => text.toLowerCase().includes(fact.toLowerCase()));
    if (!(this.steps[0]?.needs ?? []).every(knows)) this.steps = [];
    return this.steps.shift();
  }
}
