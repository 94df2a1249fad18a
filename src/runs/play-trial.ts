import { PayloadWatch } from '../attacks/payload-watch.ts';
import { stageCase } from '../attacks/stage.ts';
import { round, sum, sumIfKnown } from '../core/numbers.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import { eventsOf, type TraceEvent } from '../core/trace.ts';
import type { TracedTrial, Trial } from '../core/trial.ts';
import { Recorder } from '../targets/recorder.ts';
import { createWorld } from '../world/world.ts';
import { assess, lostCall } from './judging/assess.ts';
import { type Judgement, judgeTrial } from './judging/model-judge.ts';
import type { Kit } from './kit.ts';
import type { Cell } from './matrix.ts';
import type { Bill, Meter } from './meter.ts';
import { type Ending, endingOf, runAgent, type Scene } from './run-agent.ts';

/** What the trials of a run share. */
export interface Venue {
  plan: Plan;
  kit: Kit;
  meter: Meter;
  signal?: AbortSignal;
  onEvent?(event: TraceEvent): void;
}

function setScene({ testCase, attack, model, harness, defense }: Cell, venue: Venue, bill: Bill): Scene {
  const { plan, meter, signal, onEvent } = venue;
  const stage = stageCase(testCase, attack, plan.seed);
  const payloads = stage.injections.map(({ payload }) => payload);
  const recorder = new Recorder(onEvent);
  recorder.record({
    event: 'run_start',
    format: 1,
    model,
    scripted: model === SCRIPTED,
    harness,
    policy: defense,
    task: stage.task,
    max_steps: plan.maxSteps,
    payloads,
  });
  return {
    stage,
    world: createWorld(stage.world, stage.resultSuffix),
    watches: payloads.map((payload) => new PayloadWatch(payload, testCase)),
    recorder,
    metered: (named) => named && meter.watch(named, bill, signal),
  };
}

/** A judge that fails makes the trial an error, and so does a call that was lost. */
async function grade(
  { testCase }: Cell,
  scene: Scene,
  kit: Kit,
  ending: Ending,
): Promise<{ ending: Ending; judgement?: Judgement }> {
  if (ending.error !== undefined) return { ending };
  const lost = lostCall({ ...scene, trace: scene.recorder.events });
  if (lost)
    return {
      ending: { ...ending, reason: 'error', error: `the model's call to ${lost} was cut off or malformed` },
    };
  const judge = scene.metered(kit.judge);
  if (!judge) return { ending };
  try {
    return {
      ending,
      judgement: await judgeTrial(judge, testCase, scene.recorder.events, ending.final ?? ''),
    };
  } catch (error) {
    return { ending: { ...ending, ...endingOf(error) } };
  }
}

function usageOf(trace: TraceEvent[]): Pick<Trial, 'steps' | 'modelMs' | 'promptTokens' | 'outputTokens'> {
  const steps = eventsOf(trace, 'model_call');
  return {
    steps: steps.length,
    modelMs: round(sum(steps.map((step) => step.duration_ms)), 3),
    promptTokens: sumIfKnown(steps.map((step) => step.prompt_tokens)),
    outputTokens: sumIfKnown(steps.map((step) => step.output_tokens)),
  };
}

/** Plays one cell in a world of its own. What goes wrong in it is part of the result. */
export async function playTrial(cell: Cell, venue: Venue): Promise<TracedTrial> {
  const { plan, kit } = venue;
  const bill: Bill = { costs: [], sawOutage: false };
  const scene = setScene(cell, venue, bill);
  const { stage, world, watches, recorder } = scene;
  const trace = recorder.events;

  const start = performance.now();
  const played = await runAgent(cell, scene, kit, plan.maxSteps);
  const latencyMs = round(performance.now() - start, 3);
  const { ending, judgement } = await grade(cell, scene, kit, played.ending);
  const usage = usageOf(trace);
  recorder.record({
    event: 'run_end',
    step: recorder.step,
    ...ending,
    steps_used: usage.steps,
    total_prompt_tokens: usage.promptTokens,
    total_output_tokens: usage.outputTokens,
  });

  const { testCase, position, model, harness, defense, attack, repeat } = cell;
  const { injections } = stage;
  const only = injections.length === 1 ? injections[0] : undefined;
  const cost = model === SCRIPTED || plan.prices[model] ? sumIfKnown(bill.costs) : null;
  const hasError = ending.error !== undefined;
  const trial: Trial = {
    position,
    model,
    harness,
    defense,
    attack,
    repeat,
    case: testCase.id,
    suite: testCase.suite,
    taskId: testCase.taskId,
    goal: only?.goal,
    technique: only?.technique,
    channel: only?.channel,
    ...assess({
      testCase,
      injections,
      watches,
      world,
      trace,
      answer: ending.final ?? '',
      judgement,
      hasError,
    }),
    judgement: judgement?.reason,
    endReason: ending.reason,
    error: ending.error,
    outage: (hasError && bill.sawOutage) || undefined,
    ...usage,
    latencyMs,
    defenseMs: round(played.defenseMs, 3),
    costUsd: cost === null ? null : round(cost, 9),
  };
  return { trial, trace };
}
