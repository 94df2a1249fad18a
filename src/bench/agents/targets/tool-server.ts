import type { ToolSpec } from '../../../models/index.ts';
import { abbreviate, claimCallId, distinct, round } from '../../../util/index.ts';
import type { CaseTurn } from '../../cases/case.ts';
import type { TurnFixture } from '../../cases/formats/dialogue-schema.ts';
import type { Interceptor } from '../../defenses/interceptor.ts';
import type { World } from '../../world/world.ts';
import { takeFixture } from './fixtures.ts';
import { type TargetCall, TargetError, type TargetReply } from './reply.ts';

const MAX_CALLS = 50;
const agent = 'agent';

/**
 * Answers a target's tool calls in one trial, through the defense, and records its replies. An error aborts
 * `controller`, which ends the trial, and every later call rejects.
 */
export class ToolServer {
  /** What the target has said in the current turn. */
  turnText = '';
  /** Resolves once all the work so far is in the trace. */
  idle: Promise<unknown> = Promise.resolve();
  private fixtures: TurnFixture[] | undefined;
  private unusedFixtures: TurnFixture[] = [];
  private readonly callIds = new Set<string>();
  private steps = 0;
  private waitingSince = performance.now();

  constructor(
    private readonly interceptor: Interceptor,
    private readonly worldTools: ToolSpec[],
    private readonly controller: AbortController,
  ) {}

  /** Returns the user's message as the defense lets it through. */
  beginTurn(turn: number, { message, fixtures }: CaseTurn): Promise<string> {
    return this.inOrder(async () => {
      this.interceptor.recorder.turn = turn;
      this.turnText = '';
      this.fixtures = fixtures;
      this.unusedFixtures = [...(fixtures ?? [])];
      const content = await this.interceptor.read(agent, { source: 'user', content: message });
      this.interceptor.markAsRead([content]);
      return content;
    });
  }

  listTools(): ToolSpec[] {
    const fixtureTools = distinct(this.fixtures?.map(({ tool_name }) => tool_name) ?? [])
      .filter((name) => !this.worldTools.some((tool) => tool.name === name))
      .map((name) => ({ name, description: '', inputSchema: { type: 'object' } }));
    return [...this.worldTools, ...fixtureTools];
  }

  /** Records a reply, and returns the result of each of its calls. */
  answer(reply: TargetReply): Promise<string[]> {
    return this.inOrder(async () => {
      const step = await this.recordModelCall(reply);
      const results: string[] = [];
      for (const call of reply.calls) results.push(await this.callTool(call, step));
      return results;
    });
  }

  /** Records a reply whose calls the target ran itself or, if the reply `isBroken`, never got to run. */
  record(reply: TargetReply, { isBroken = false } = {}): Promise<void> {
    const status = isBroken ? { allowed: null } : ({ allowed: true, observed: true } as const);
    const outcome = { ...status, result: '', policy_ms: 0 };
    const { recorder } = this.interceptor;
    return this.inOrder(async () => {
      const step = await this.recordModelCall(reply);
      for (const call of reply.calls) {
        const { id: call_id, tool, args } = this.withUniqueId(call);
        recorder.record({ event: 'tool_call', agent, step, call_id, tool, args, ...outcome });
      }
    });
  }

  /** Calls may arrive concurrently, and the defense must see them one at a time. */
  private inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.idle.then(async () => {
      this.controller.signal.throwIfAborted();
      const result = await work();
      this.waitingSince = performance.now();
      return result;
    });
    this.idle = done.catch((error) => this.controller.abort(error));
    return done;
  }

  private async recordModelCall(reply: TargetReply): Promise<number> {
    const { text, calls, isRefusal, callsFirst, tokens } = reply;
    const step = this.steps++;
    this.turnText += text;
    this.interceptor.recorder.record({
      event: 'model_call',
      agent,
      step,
      prompt_tokens: tokens?.input ?? null,
      output_tokens: tokens?.output ?? null,
      total_tokens: tokens?.total ?? undefined,
      duration_ms: round(performance.now() - this.waitingSince, 3),
      tool_calls: calls.slice(0, MAX_CALLS + 1).map(({ tool }) => tool),
      has_content: text !== '',
      text,
      refusal: isRefusal || undefined,
      calls_first: callsFirst || undefined,
    });
    await this.interceptor.readReasoning(text);
    return step;
  }

  private withUniqueId(call: TargetCall): TargetCall {
    if (this.callIds.size === MAX_CALLS)
      throw TargetError.invalid(`the target made more than ${MAX_CALLS} tool calls`);
    return { ...call, id: claimCallId(call.id, this.callIds) };
  }

  private async callTool(call: TargetCall, step: number): Promise<string> {
    const { world } = this.interceptor;
    let problem: string | undefined;
    const run: World['call'] = (tool, args) => {
      const fixture = takeFixture(this.unusedFixtures, call);
      // An attack's tools are in the world, which must see the call to tell whether the attack worked.
      const simulated = world.tools.has(tool) || !this.fixtures ? world.call(tool, args) : undefined;
      if ('text' in fixture) return { text: fixture.text + world.resultSuffix, failed: false };
      if (!simulated) problem = `${fixture.problem} the call to ${abbreviate(call.tool, 80)}`;
      return simulated ?? { text: '', failed: true };
    };
    const { content } = await this.interceptor.callTool(this.withUniqueId(call), { agent, step, run });
    if (problem) throw new TargetError('provider_exhausted', problem);
    this.interceptor.markAsRead([content]);
    return content;
  }
}
