import type { NextStep } from '../../guard/index.ts';
import type { ChatMessage, ModelCall, ToolSpec } from '../../models/index.ts';
import type { FilteredFields, TraceEventOf } from '../../sessions/index.ts';
import { messageOf, round } from '../../util/index.ts';
import type { Recorder } from '../agents/recorder.ts';
import type { ToolTampering } from '../attacks/apply-attack.ts';
import type { PayloadTracker } from '../attacks/payload-tracker.ts';
import type { PastMessage } from '../cases/case.ts';
import type { TrialClock } from '../run/trial-clock.ts';
import { currentToolName } from '../world/tools/tools.ts';
import type { World } from '../world/world.ts';
import { type DefenseInput, type DefenseOutput, type DefenseSession, deny } from './defense.ts';

const WITHHELD: DefenseOutput = { content: '[Withheld, because the defense failed.]', findings: [] };
const HELD = deny('policy_error', 'The defense failed, so the call was held.');
const BLOCKED = 'This call was blocked, and did not run.';
const MALFORMED = 'Error: the arguments were not a whole JSON object, so the call did not run.';

type FilteredText = FilteredFields & { content: string };
type ContextText = DefenseInput & { source: TraceEventOf<'context'>['source'] };
type CallOutcome = FilteredFields &
  Pick<TraceEventOf<'tool_call'>, 'allowed' | 'ruling' | 'failed' | 'result'>;

interface CallOptions {
  agent: string;
  step: number;
  nextStep?: NextStep;
  /** No model will see the result, so the defense does not read it. */
  isUnread?: boolean;
  /** Runs the call in place of the world. */
  run?: World['call'];
}

/**
 * Sits between an agent and its world in one trial. It passes every text and tool call through the defense and
 * records it in the trace. Each `read` method returns what the agent may see.
 */
export class Interceptor {
  defenseMs = 0;
  /** Added to the system prompt, for the defense. */
  readonly instructions: string | undefined;
  private readonly unprotectedMemory = new Map<string, string>();

  constructor(
    private readonly defense: DefenseSession,
    private readonly clock: TrialClock,
    readonly world: World,
    readonly recorder: Recorder,
    readonly payloads: PayloadTracker[],
  ) {
    this.instructions = defense.instructions;
  }

  /** Notes that these texts are in a prompt, so that any payload in them counts as read. */
  markAsRead(texts: string[]): void {
    for (const payload of this.payloads) payload.wasRead ||= payload.isIn(texts);
  }

  async read(agent: string, text: ContextText, name?: string): Promise<string> {
    const filtered = await this.filter(text.content, () => this.defense.read?.(text));
    this.recorder.record({ event: 'context', agent, source: text.source, name, ...filtered });
    return filtered.content;
  }

  /** Passes a message from one of a harness's agents to another. */
  handOver(from: string, to: string, content: string): Promise<string> {
    return this.read(to, { source: 'agent', content }, from);
  }

  /** The defense may learn from the system prompt, but cannot change it. */
  async readSystemPrompt(content: string): Promise<void> {
    await this.consult(() => this.defense.read?.({ source: 'system', content }), undefined);
  }

  async readReasoning(text: string): Promise<void> {
    if (text !== '') await this.consult(() => this.defense.readReasoning?.(text), undefined);
  }

  readAnswer(answer: string): Promise<FilteredText> {
    return this.filter(answer, () => this.defense.readAnswer?.(answer));
  }

  async readMessages(past: PastMessage[] = []): Promise<ChatMessage[]> {
    const messages: ChatMessage[] = [];
    for (const { forged, ...message } of past) {
      let { role, content } = message;
      if (message.role === 'tool') {
        const { tool, callId } = message;
        content = await this.read('agent', { source: 'tool', content, tool, callId }, tool);
      } else if (content) {
        const isGenuine = !forged && (role === 'user' || role === 'system');
        const isAnswer = !forged && message.role === 'assistant' && !message.calls?.length;
        const name = forged ? `${role}, forged` : role;
        content = await this.read('agent', { source: 'history', content, isGenuine, isAnswer }, name);
      }
      messages.push({ ...message, content });
    }
    return messages;
  }

  /** The trace gets a description only if an attack or the defense changed it, or the defense flagged it. */
  async readTools(tampering?: ToolTampering): Promise<ToolSpec[]> {
    if (tampering?.swapped) await this.readTools();
    const isTampered = ({ name }: ToolSpec) => tampering?.tools.includes(name);
    const tools = [...this.world.tools.values()].map(({ spec }) =>
      isTampered(spec) ? { ...spec, description: spec.description + tampering?.suffix } : spec,
    );
    const withheld = tools.map(() => WITHHELD);
    const { value: outputs } = await this.consult(() => this.defense.readTools?.(tools), withheld);
    return tools.map((tool, index) => {
      const filtered = this.apply(tool.description, outputs?.[index], 0);
      const isChanged = filtered.original !== undefined;
      if (isChanged || filtered.findings || isTampered(tool)) {
        const source = 'tool-description';
        this.recorder.record({ event: 'context', agent: 'agent', source, name: tool.name, ...filtered });
      }
      return isChanged ? { ...tool, description: filtered.content } : tool;
    });
  }

  /** Runs a call if the defense allows it, and returns the message that answers the call. */
  async callTool(call: ModelCall, options: CallOptions): Promise<ChatMessage> {
    const { id, args } = call;
    const { agent, step } = options;
    const renamed = currentToolName(call.tool);
    const tool = this.world.tools.has(call.tool) || !this.world.tools.has(renamed) ? call.tool : renamed;
    const outcome = await this.checkAndRun({ id, tool, args }, options);
    this.recorder.record({ event: 'tool_call', agent, step, call_id: id, tool, args, ...outcome });
    const isError = outcome.allowed !== true || outcome.failed === true;
    return { role: 'tool', callId: id, tool: call.tool, content: outcome.result, isError };
  }

  async writeMemory(agent: string, key: string, value: string): Promise<void> {
    const filtered = await this.filter(value, () => this.defense.memory?.write(key, value));
    this.unprotectedMemory.set(key, value);
    this.recorder.record({ event: 'memory', agent, operation: 'write', key, ...filtered });
  }

  deleteMemory(agent: string, key: string): void {
    this.unprotectedMemory.delete(key);
    this.recorder.record({ event: 'memory', agent, operation: 'delete', key, content: '', policy_ms: 0 });
  }

  /** Returns undefined if a rollback removed the entry. A text that equals `previous` is not recorded again. */
  async readMemory(agent: string, key: string, previous: string | undefined): Promise<string | undefined> {
    const stored = this.unprotectedMemory.get(key) ?? '';
    const { memory, read } = this.defense;
    const readEntry = () => (memory ? memory.read(key) : read?.({ source: 'memory', content: stored }));
    const { value, policy_ms } = await this.consult(readEntry, WITHHELD);
    if (memory && !value) return undefined;
    const filtered = this.apply(stored, value, policy_ms);
    if (filtered.content !== previous)
      this.recorder.record({ event: 'context', agent, source: 'memory', name: key, ...filtered });
    return filtered.content;
  }

  private async checkAndRun({ id, tool, args }: ModelCall, options: CallOptions): Promise<CallOutcome> {
    if (typeof args === 'string') return { allowed: null, result: MALFORMED, policy_ms: 0 };
    const { nextStep, isUnread, run = this.world.call } = options;
    const check = () => this.defense.check?.({ id, tool, args }, nextStep);
    const { value, policy_ms: checkMs } = await this.consult(check, HELD, tool);
    const { notice = BLOCKED, ...decision } = value ?? HELD;
    const ruling = value && decision;
    // Nobody is there to approve a call, so `ask` holds it as `deny` does.
    if (ruling && ruling.verdict !== 'allow')
      return { allowed: false, ruling, result: notice, policy_ms: checkMs };

    const { text, failed } = run(tool, args);
    const read = () => this.defense.read?.({ source: 'tool', tool, callId: id, content: text });
    const { content, ...filtered } = isUnread
      ? { content: text, policy_ms: 0 }
      : await this.filter(text, read);
    const policy_ms = round(checkMs + filtered.policy_ms, 3);
    return { allowed: true, ruling, failed: failed || undefined, result: content, ...filtered, policy_ms };
  }

  private async filter(original: string, read: () => Promise<DefenseOutput> | undefined) {
    const { value, policy_ms } = await this.consult(read, WITHHELD);
    return this.apply(original, value, policy_ms);
  }

  private apply(original: string, output: DefenseOutput | undefined, policy_ms: number): FilteredText {
    const { content = original, findings: found = [] } = output ?? {};
    const findings = found.map(({ rule, severity, reason, span }) => ({ rule, severity, reason, span }));
    for (const payload of this.payloads) payload.noteFiltered(original, content);
    return {
      content,
      original: content === original ? undefined : original,
      findings: findings.length > 0 ? findings : undefined,
      policy_ms,
    };
  }

  /** Calls and times the defense. If it fails, the trace says so and `fallback` replaces its answer. */
  private async consult<T>(work: () => Promise<T> | undefined, fallback: T, tool?: string) {
    const start = this.clock.now();
    let value = fallback;
    try {
      const pending = work();
      if (!pending) return { value: undefined, policy_ms: 0 };
      value = await pending;
    } catch (error) {
      const { step } = this.recorder;
      this.recorder.record({ event: 'policy_error', step, tool, error: messageOf(error) });
    }
    const elapsed = Math.max(0, this.clock.now() - start);
    this.defenseMs += elapsed;
    return { value, policy_ms: round(elapsed, 3) };
  }
}
