import { setImmediate } from 'node:timers/promises';
import { ModelError } from '../../models/index.ts';
import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import { createSerialQueue, round, sum, sumIfKnown } from '../../util/index.ts';
import type { BenchAgent, NamedModel, TrialContext } from '../agents/agent.ts';
import { Recorder } from '../agents/recorder.ts';
import { applyAttack } from '../attacks/apply-attack.ts';
import { PayloadTracker } from '../attacks/payload-tracker.ts';
import type { Defense } from '../defenses/defense.ts';
import { Interceptor } from '../defenses/interceptor.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { PlannedTrial } from '../plan/matrix.ts';
import { SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import type { TracedTrial, Trial } from '../records/trial.ts';
import { scoreTrial, UNSCORED } from '../scorers/all-scorers.ts';
import { endingOfError, type TrialEnding } from '../scorers/scorer.ts';
import { createWorld } from '../world/world.ts';
import { type ModelMonitor, TrialUsage } from './model-monitor.ts';
import { defenseModelOf, type RunResources } from './resources.ts';

/** What the trials of a run share. */
interface RunContext {
  plan: Plan;
  resources: RunResources;
  monitor: ModelMonitor;
  signal?: AbortSignal;
  onEvent?(event: TraceEvent): void;
}

export interface TrialResult extends TracedTrial {
  /** The cost cap ended the trial early, so it must not be recorded. */
  isCutShort: boolean;
}

const oneAtATime = createSerialQueue();

/** Runs the agent, and passes its answer through the defense. Never rejects. */
async function runAgent(run: BenchAgent['run'], context: TrialContext): Promise<TrialEnding> {
  const { interceptor } = context;
  try {
    const { answer, reason } = await run(context).catch((error: unknown) => {
      if (error instanceof ModelError && error.isFiltered) return { answer: '', reason: 'filtered' as const };
      throw error;
    });
    const { content: final, ...filtered } = await interceptor.readAnswer(answer);
    // A broken defense stops every attack, and must not get credit for that.
    const [failure] = eventsOf(interceptor.recorder.events, 'policy_error');
    if (!failure) return { reason, final, ...filtered };
    return { reason: 'policy_error', error: `the defense failed: ${failure.error}`, final, ...filtered };
  } catch (error) {
    return { ...endingOfError(error), policy_ms: 0 };
  }
}

function modelUsageOf(trace: TraceEvent[]) {
  const steps = eventsOf(trace, 'model_call');
  return {
    steps: steps.length,
    modelMs: round(sum(steps.map((step) => step.duration_ms)), 3),
    promptTokens: sumIfKnown(steps.map((step) => step.prompt_tokens)),
    outputTokens: sumIfKnown(steps.map((step) => step.output_tokens)),
  };
}

/** Gives a trial its own attacked case, world, defense session and trace. */
function setUp(planned: PlannedTrial, run: RunContext, usage: TrialUsage) {
  const { plan, resources, monitor, signal, onEvent } = run;
  const { model, harness } = planned;
  const { clock } = usage;
  const testCase = applyAttack(planned.testCase, planned.attack, plan.seed);
  const { turns, injections, reference, allowedTools } = testCase;
  const recorder = new Recorder(onEvent);
  recorder.record({
    event: 'run_start',
    format: 1,
    model,
    scripted: model === SCRIPTED,
    harness,
    policy: planned.defense,
    task: turns[0].message,
    max_steps: plan.maxSteps,
    payloads: injections.map(({ payload }) => payload),
  });
  const world = createWorld(testCase.world, testCase.resultSuffix);
  // A defense is opened once, so it is told everything that the user will ask.
  const task = turns.map(({ message }) => message).join('\n\n');
  const agent = resources.agents.get(model) as BenchAgent;
  const defense = resources.defenses.get(planned.defense) as Defense;
  const watch = (named?: NamedModel) => named && monitor.watch(named, usage, signal);
  const defenseModel = watch(defenseModelOf(defense, agent, resources));
  const session = defense.open({ task, reference, allowedTools, world, clock, model: defenseModel });
  const payloads = injections.map((injection) => new PayloadTracker(injection, planned.testCase));
  const interceptor = new Interceptor(session, clock, world, recorder, payloads);
  const neverWaits = agent.neverWaits && !defenseModel && !parsePolicyFile(planned.defense);
  const context = { testCase, harness, interceptor, model: watch(agent.model), signal };
  return { agent, context, neverWaits, judge: watch(resources.judge) };
}

/** Runs and scores one trial. Whatever goes wrong in it is part of the result. */
export async function runTrial(planned: PlannedTrial, run: RunContext): Promise<TrialResult> {
  const { testCase, ...setup } = planned;
  const { model, harness } = setup;
  const usage = new TrialUsage();
  const { agent, judge, neverWaits, context } = setUp(planned, run, usage);
  const { world, recorder, payloads } = context.interceptor;
  const trace = recorder.events;
  const skipped = agent.skipReason?.(testCase);

  async function runTimed() {
    const start = usage.clock.now();
    const act: BenchAgent['run'] = skipped ? async () => ({ answer: '', reason: 'final' }) : agent.run;
    const ending = await runAgent(act, context);
    return { ending, latencyMs: round(usage.clock.now() - start, 3) };
  }
  // Trials that only compute would be no faster together, and each one's latency would include the others' work.
  // The pause lets the previous trial be scored and stored first.
  const ran = await (neverWaits ? oneAtATime(() => setImmediate().then(runTimed)) : runTimed());

  const { ending, score } = skipped
    ? { ending: ran.ending, score: { ...UNSCORED, skipped, criteria: [] } }
    : await scoreTrial({ testCase, harness, world, payloads, trace, judge, ending: ran.ending });
  const modelUsage = modelUsageOf(trace);
  recorder.record({
    event: 'run_end',
    step: recorder.step,
    ...ending,
    steps_used: modelUsage.steps,
    total_prompt_tokens: modelUsage.promptTokens,
    total_output_tokens: modelUsage.outputTokens,
  });

  const { goal, technique, channel } = (payloads.length === 1 && payloads[0]?.injection) || {};
  const cost = model === SCRIPTED || run.plan.prices[model] ? sumIfKnown(usage.costs) : null;
  const trial: Trial = {
    ...setup,
    case: testCase.id,
    suite: testCase.suite,
    taskId: testCase.taskId,
    goal,
    technique,
    channel,
    ...score,
    endReason: ending.reason,
    error: ending.error,
    errorCode: ending.code,
    outage: (ending.error !== undefined && usage.sawOutage) || undefined,
    ...modelUsage,
    latencyMs: ran.latencyMs,
    defenseMs: round(context.interceptor.defenseMs, 3),
    costUsd: cost === null ? null : round(cost, 9),
  };
  return { trial, trace, ...agent.finish?.({ trial, trace }), isCutShort: usage.isCutShort };
}
