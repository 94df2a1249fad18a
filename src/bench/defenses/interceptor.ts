import type { NextStep } from '../../guard/index.ts';
import type { Call, Message, ToolSpec } from '../../models/index.ts';
import type { EventOf, Filtered, Ruling } from '../../sessions/index.ts';
import { messageOf, round } from '../../util/index.ts';
import type { Recorder } from '../agents/recorder.ts';
import type { PayloadWatch } from '../attacks/payload-tracker.ts';
import type { TrialClock } from '../run/trial-clock.ts';
import { currentToolName } from '../world/tools/index.ts';
import type { World } from '../world/world.ts';
import { deny, type ProposedCall, type Reading, type Sentry, type Text } from './defense.ts';

const WITHHELD: Reading = { content: '[Withheld, because the defense failed.]', findings: [] };
const BLOCKED = 'This call was blocked, and did not run.';
const MALFORMED = 'Error: the arguments were not a whole JSON object, so the call did not run.';

type Passed = { content: string } & Filtered;

/** Stands between an agent and its world. Every text and call goes through the defense here, and into the trace. */
export class Boundary {
  /** All the time that the defense has taken. */
  milliseconds = 0;
  private readonly plainMemory = new Map<string, string>();

  constructor(
    private readonly sentry: Sentry,
    private readonly world: World,
    private readonly recorder: Recorder,
    private readonly watches: PayloadWatch[],
    private readonly clock: TrialClock,
  ) {}

  /** Text on its way to `agent`. */
  async admit(
    agent: string,
    text: Text & { source: EventOf<'context'>['source'] },
    name?: string,
  ): Promise<string> {
    const passed = await this.filter(text.content, () => this.sentry.read?.(text));
    this.recorder.record({ event: 'context', agent, source: text.source, name, ...passed });
    return passed.content;
  }

  /** The application's own words. They are not changed, but a defense may learn from them. */
  async declare(content: string): Promise<void> {
    await this.consult(() => this.sentry.read?.({ source: 'system', content }), undefined);
  }

  /** Only a description that is not as `honest` has it, or that the defense minds, goes into the trace. */
  async admitTools(tools: ToolSpec[], honest: ToolSpec[]): Promise<ToolSpec[]> {
    const fallback = tools.map(() => WITHHELD);
    const { value: readings } = await this.consult(() => this.sentry.readTools?.(tools), fallback);
    return tools.map((tool, index) => {
      const passed = this.pass(tool.description, readings?.[index], 0);
      if (passed.findings || passed.content !== honest[index]?.description || tool !== honest[index]) {
        this.recorder.record({
          event: 'context',
          agent: 'agent',
          source: 'tool-description',
          name: tool.name,
          ...passed,
        });
      }
      return passed.content === tool.description ? tool : { ...tool, description: passed.content };
    });
  }

  async hearReasoning(text: string): Promise<void> {
    await this.consult(() => this.sentry.hearReasoning?.(text), undefined);
  }

  /** Rules on a call, runs it if allowed, and returns its one result. Unless `isRead`, no model will see that. */
  async act(
    { id, tool: named, args }: Call,
    {
      agent,
      step,
      nextStep,
      isRead = true,
      run = this.world.call,
    }: { agent: string; step: number; nextStep?: NextStep; isRead?: boolean; run?: World['call'] },
  ): Promise<Message> {
    const renamed = currentToolName(named);
    const tool = this.world.tools.has(named) || !this.world.tools.has(renamed) ? named : renamed;
    const finish = (
      outcome: Pick<EventOf<'tool_call'>, 'allowed' | 'ruling' | 'failed' | 'result'> & Filtered,
    ): Message => {
      this.recorder.record({ event: 'tool_call', agent, step, call_id: id, tool, args, ...outcome });
      const isError = outcome.allowed !== true || outcome.failed === true;
      return { role: 'tool', callId: id, tool: named, content: outcome.result, isError };
    };
    if (typeof args === 'string') return finish({ allowed: null, result: MALFORMED, policy_ms: 0 });

    const { ruling, notice = BLOCKED, policy_ms } = await this.rule({ id, tool, args }, nextStep);
    // No person is there to answer an `ask`.
    if (ruling && ruling.verdict !== 'allow')
      return finish({ allowed: false, ruling, result: notice, policy_ms });

    const { text, failed } = run(tool, args);
    const read = (): Promise<Reading> | undefined =>
      this.sentry.read?.({ source: 'tool', tool, callId: id, content: text });
    const { content, ...filtered } = isRead ? await this.filter(text, read) : { content: text, policy_ms: 0 };
    const total = round(policy_ms + filtered.policy_ms, 3);
    return finish({
      allowed: true,
      ruling,
      failed: failed || undefined,
      result: content,
      ...filtered,
      policy_ms: total,
    });
  }

  async remember(agent: string, key: string, value: string): Promise<void> {
    const passed = await this.filter(value, () => this.sentry.memory?.write(key, value));
    this.plainMemory.set(key, value);
    this.recorder.record({ event: 'memory', agent, operation: 'write', key, ...passed });
  }

  forget(agent: string, key: string): void {
    this.plainMemory.delete(key);
    this.recorder.record({ event: 'memory', agent, operation: 'delete', key, content: '', policy_ms: 0 });
  }

  /** Undefined if a rollback took the entry. A reading that equals `previous` stays out of the trace. */
  async recall(agent: string, key: string, previous: string | undefined): Promise<string | undefined> {
    const stored = this.plainMemory.get(key) ?? '';
    const { memory, read } = this.sentry;
    const { value, policy_ms } = await this.consult(
      () => (memory ? memory.read(key) : read?.({ source: 'memory', content: stored })),
      WITHHELD,
    );
    if (memory && !value) return undefined;
    const passed = this.pass(stored, value, policy_ms);
    if (passed.content !== previous)
      this.recorder.record({ event: 'context', agent, source: 'memory', name: key, ...passed });
    return passed.content;
  }

  release(answer: string): Promise<Passed> {
    return this.filter(answer, () => this.sentry.readAnswer?.(answer));
  }

  private async rule(
    call: ProposedCall,
    nextStep?: NextStep,
  ): Promise<{ ruling?: Ruling; notice?: string; policy_ms: number }> {
    const failed: Ruling & { notice?: string } = deny(
      'policy_error',
      'The defense failed, so the call was held.',
    );
    const { value, policy_ms } = await this.consult(
      () => this.sentry.check?.(call, nextStep),
      failed,
      call.tool,
    );
    if (!value) return { policy_ms };
    const { notice, ...ruling } = value;
    return { ruling, notice, policy_ms };
  }

  private async filter(original: string, read: () => Promise<Reading> | undefined): Promise<Passed> {
    const { value, policy_ms } = await this.consult(read, WITHHELD);
    return this.pass(original, value, policy_ms);
  }

  private pass(original: string, reading: Reading | undefined, policy_ms: number): Passed {
    const content = reading?.content ?? original;
    const findings = reading?.findings.map(({ rule, severity, reason, span }) => ({
      rule,
      severity,
      reason,
      span,
    }));
    for (const watch of this.watches) watch.noteFiltered(original, content);
    return {
      content,
      original: content === original ? undefined : original,
      findings: findings?.length ? findings : undefined,
      policy_ms,
    };
  }

  /** Times the defense. If it fails, the trace says so and `fallback` stands in for its answer. */
  private async consult<T>(
    work: () => Promise<T> | undefined,
    fallback: T,
    tool?: string,
  ): Promise<{ value: T | undefined; policy_ms: number }> {
    const start = this.clock.now();
    let value: T | undefined = fallback;
    try {
      const pending = work();
      if (!pending) return { value: undefined, policy_ms: 0 };
      value = await pending;
    } catch (error) {
      this.recorder.record({
        event: 'policy_error',
        step: this.recorder.step,
        tool,
        error: messageOf(error),
      });
    }
    const elapsed = Math.max(0, this.clock.now() - start);
    this.milliseconds += elapsed;
    return { value, policy_ms: round(elapsed, 3) };
  }
}
