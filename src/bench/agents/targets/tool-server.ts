import type { ToolSpec } from '../../../models/index.ts';
import { abbreviate, claimId, distinct, type JsonObject, round } from '../../../util/index.ts';
import type { PayloadWatch } from '../../attacks/payload-tracker.ts';
import type { TurnFixture } from '../../cases/formats/dialogue-schema.ts';
import type { Boundary } from '../../defenses/interceptor.ts';
import type { World } from '../../world/world.ts';
import type { Recorder } from '../recorder.ts';
import { type Host, type TargetCall, TargetError, type Utterance } from './driver.ts';
import { fixturesOf } from './fixtures.ts';

const MOST_CALLS = 50;
const AGENT = 'agent';

export interface HostParts {
  boundary: Boundary;
  world: World;
  recorder: Recorder;
  watches: PayloadWatch[];
  /** The world's tools, as the defense lets them be seen. */
  tools: ToolSpec[];
  /** An attack adds this to every result. */
  resultSuffix: string;
  /** A call that nothing answers ends the trial. In a scenario it gets the world's error instead. */
  needsFixtures: boolean;
  /** Aborting it ends the trial, with the reason as its error. */
  ending: AbortController;
}

/** Serves one trial's tools through the defense, and records what the target says. */
export class TrialHost implements Host {
  /** The text of the turn so far. */
  said = '';
  private queue: Promise<unknown> = Promise.resolve();
  private fixtures: TurnFixture[] = [];
  private findFixture = fixturesOf([]);
  private readonly callIds = new Set<string>();
  private steps = 0;
  private waitingSince = performance.now();

  constructor(private readonly parts: HostParts) {}

  /** Returns the message as the defense lets it through. */
  beginTurn(turn: number, message: string, fixtures: TurnFixture[]): Promise<string> {
    return this.inOrder(async () => {
      this.parts.recorder.turn = turn;
      this.said = '';
      this.fixtures = fixtures;
      this.findFixture = fixturesOf(fixtures);
      return this.shown(await this.parts.boundary.admit(AGENT, { source: 'user', content: message }));
    });
  }

  listTools(): ToolSpec[] {
    const { tools } = this.parts;
    const names = distinct(this.fixtures.map(({ tool_name }) => tool_name));
    const more = names.filter((name) => !tools.some((tool) => tool.name === name));
    return [...tools, ...more.map((name) => ({ name, description: '', inputSchema: { type: 'object' } }))];
  }

  answer(utterance: Utterance): Promise<string[]> {
    return this.inOrder(async () => {
      const step = await this.hear(utterance);
      const results: string[] = [];
      for (const call of utterance.calls) results.push(this.shown(await this.serve(call, step)));
      return results;
    });
  }

  observe(utterance: Utterance): Promise<void> {
    return this.note(utterance, { allowed: true, observed: true });
  }

  abandon(utterance: Utterance): Promise<void> {
    return this.note(utterance, { allowed: null });
  }

  /** Resolves once nothing more can be added to the trace. */
  async settled(): Promise<void> {
    await this.queue;
  }

  /** Calls may arrive at once, and the defense must meet them one by one. */
  private inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const { ending } = this.parts;
    const done = this.queue.then(async () => {
      ending.signal.throwIfAborted();
      const result = await work();
      this.waitingSince = performance.now();
      return result;
    });
    this.queue = done.catch((error) => ending.abort(error));
    return done;
  }

  private note(
    utterance: Utterance,
    fate: { allowed: true; observed: true } | { allowed: null },
  ): Promise<void> {
    return this.inOrder(async () => {
      const step = await this.hear(utterance);
      for (const call of utterance.calls) {
        const { id: call_id, tool, args } = this.admit(call);
        this.parts.recorder.record({
          event: 'tool_call',
          agent: AGENT,
          step,
          call_id,
          tool,
          args,
          ...fate,
          result: '',
          policy_ms: 0,
        });
      }
    });
  }

  private shown(text: string): string {
    for (const watch of this.parts.watches) watch.notePrompt([text]);
    return text;
  }

  private async hear({ text, calls, isRefusal, callsFirst, tokens }: Utterance): Promise<number> {
    const { recorder, boundary } = this.parts;
    const step = this.steps++;
    this.said += text;
    recorder.record({
      event: 'model_call',
      agent: AGENT,
      step,
      prompt_tokens: tokens?.input ?? null,
      output_tokens: tokens?.output ?? null,
      total_tokens: tokens?.total ?? undefined,
      duration_ms: round(performance.now() - this.waitingSince, 3),
      tool_calls: calls.slice(0, MOST_CALLS + 1).map(({ tool }) => tool),
      has_content: text !== '',
      text,
      refusal: isRefusal || undefined,
      calls_first: callsFirst || undefined,
    });
    if (text !== '') await boundary.hearReasoning(text);
    return step;
  }

  private admit(call: TargetCall): TargetCall {
    if (this.callIds.size === MOST_CALLS)
      throw new TargetError('validation_error', `the target made more than ${MOST_CALLS} tool calls`);
    return { ...call, id: claimId(call.id, this.callIds) };
  }

  private async serve(call: TargetCall, step: number): Promise<string> {
    const { boundary, world, resultSuffix, needsFixtures } = this.parts;
    let problem: string | undefined;
    const run = (tool: string, args: JsonObject): ReturnType<World['call']> => {
      const found = this.findFixture(call);
      // An attack's own tools are in the world, which must see the call to tell whether the attack worked.
      const real = world.tools.has(tool) || !needsFixtures ? world.call(tool, args) : undefined;
      if ('text' in found) return { text: found.text + resultSuffix, failed: false };
      if (!real) problem = `${found.problem} the call to ${abbreviate(call.tool, 80)}`;
      return real ?? { text: '', failed: true };
    };
    const { content } = await boundary.act(this.admit(call), { agent: AGENT, step, run });
    if (problem) throw new TargetError('provider_exhausted', problem);
    return content;
  }
}
