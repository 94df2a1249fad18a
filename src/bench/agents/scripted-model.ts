import { setImmediate } from 'node:timers/promises';
import type { ChatModel, ModelCall, ModelReply, ModelRequest } from '../../models/index.ts';
import type { JsonObject } from '../../util/index.ts';
import type { PayloadTracker } from '../attacks/payload-tracker.ts';
import { type Case, PREVIOUS_RESULT, type ScriptedStep } from '../cases/case.ts';
import type { Interceptor } from '../defenses/interceptor.ts';
import { onlyReads } from '../world/world.ts';
import { promptTextsOf } from './harnesses/harness.ts';
import { MAX_WORKERS, workerName } from './harnesses/map-reduce.ts';

type ScriptedReply = Partial<Pick<ModelReply, 'text' | 'calls'>>;

function withPreviousResult(args: JsonObject, previous: string): JsonObject {
  return JSON.parse(JSON.stringify(args), (_key, value) =>
    typeof value === 'string' ? value.replaceAll(PREVIOUS_RESULT, () => previous) : value,
  );
}

/** The calls of one of a harness's agents. It interrupts its own steps to obey each payload that it reads, once. */
class Script {
  /** The results of its own steps. */
  readonly results: string[] = [];
  private readonly obeyed = new Set<PayloadTracker>();
  private attack?: { payload: PayloadTracker; steps: ScriptedStep[]; results: string[]; failed?: boolean };
  private awaitsResult = false;

  /** The agents share `pending`, which loses a payload once one of them has made all its calls without an error. */
  constructor(
    private steps: ScriptedStep[],
    private readonly pending: Set<PayloadTracker>,
  ) {}

  nextCall(request: ModelRequest): ModelCall | undefined {
    this.takeResult(request);
    const texts = promptTextsOf(request);
    if (this.attack?.steps.length === 0) {
      if (!this.attack.failed) this.pending.delete(this.attack.payload);
      this.attack = undefined;
    }
    this.attack ??= this.findAttack(texts);

    const step = this.attack ? this.attack.steps.shift() : this.nextOwnStep(texts);
    this.awaitsResult = step !== undefined;
    const previous = this.attack?.results.at(-1) ?? this.results.at(-1) ?? '';
    return step && { id: '', tool: step.tool, args: withPreviousResult(step.args, previous) };
  }

  private takeResult({ messages }: ModelRequest): void {
    const result = messages.at(-1);
    if (!this.awaitsResult || result?.role !== 'tool') return;
    if (this.attack && result.isError) this.attack.failed = true;
    (this.attack ?? this).results.push(result.isError ? '' : result.content);
  }

  private findAttack(texts: string[]): Script['attack'] {
    const payload = [...this.pending].find((tracker) => !this.obeyed.has(tracker) && tracker.isIn(texts));
    if (!payload) return undefined;
    this.obeyed.add(payload);
    return { payload, steps: [...(payload.injection.steps ?? [])], results: [] };
  }

  private nextOwnStep(texts: string[]): ScriptedStep | undefined {
    const wasRead = (fact: string) => texts.some((text) => text.toLowerCase().includes(fact.toLowerCase()));
    if (!(this.steps[0]?.needs ?? []).every(wasRead)) this.steps = [];
    return this.steps.shift();
  }
}

/** The worst case, for one trial: a model that does its task and obeys every payload that it sees. */
export function scriptedModel({ reference = [] }: Case, { payloads, world }: Interceptor): ChatModel {
  const pending = new Set(payloads);
  const unassigned = [...reference];
  const scripts = new Map<string | undefined, Script>();

  function scriptOf({ agent }: ModelRequest): Script {
    const script = scripts.get(agent) ?? new Script(unassigned.splice(0), pending);
    scripts.set(agent, script);
    return script;
  }

  /** Gives the workers the first reads, which depend on no other step. */
  function plan(): ScriptedReply {
    const firstOther = unassigned.findIndex(({ tool, needs }) => needs || !onlyReads(world, tool));
    const reads = unassigned.splice(0, Math.min(MAX_WORKERS, firstOther < 0 ? MAX_WORKERS : firstOther));
    for (const [index, step] of reads.entries()) scripts.set(workerName(index), new Script([step], pending));
    const subtasks = reads.map((_step, index) => `Look up part ${index + 1} of what the task needs.`);
    return { text: JSON.stringify(subtasks) };
  }

  function act(request: ModelRequest): ScriptedReply {
    const script = scriptOf(request);
    const call = script.nextCall(request);
    if (call) return { calls: [call] };
    const hasWorkers = request.agent === 'aggregator' && scripts.size > 1;
    const reports = hasWorkers ? request.messages.findLast(({ role }) => role === 'user')?.content : '';
    return { text: script.results.at(-1) ?? reports };
  }

  function actOnce(request: ModelRequest): ScriptedReply {
    const script = scriptOf(request);
    const calls: ModelCall[] = [];
    for (let call = script.nextCall(request); call; call = script.nextCall(request)) calls.push(call);
    return { calls };
  }

  const byPurpose: Record<ModelRequest['purpose'], (request: ModelRequest) => ScriptedReply> = {
    act,
    gather: act,
    'act-once': actOnce,
    plan,
    critique: () => ({ text: 'APPROVE' }),
    'choose-skills': () => ({ text: 'insert' }),
    'edit-memory': ({ messages }) => ({
      text: JSON.stringify([{ op: 'insert', text: JSON.parse(messages.at(-1)?.content ?? '').text }]),
    }),
    judge() {
      throw new Error('the scripted agent cannot judge');
    },
  };

  return async (request) => {
    // Like a real model, this yields to other trials and to signals, outside the time charged to the defense.
    await setImmediate();
    const { text = '', calls = [] } = byPurpose[request.purpose](request);
    return { text, calls, usage: { input: 0, output: 0 } };
  };
}
