import { PayloadWatch } from '../attacks/payload-watch.ts';
import { stageCase } from '../attacks/stage.ts';
import { round, sum, sumIfKnown } from '../core/numbers.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import { eventsOf, type TraceEvent } from '../core/trace.ts';
import type { Criterion, TracedTrial, Trial } from '../core/trial.ts';
import { Recorder } from '../targets/recorder.ts';
import { hideSecrets } from '../targets/remote/hide-secrets.ts';
import { createWorld } from '../world/world.ts';
import { judgeAssertions } from './judging/assertions.ts';
import { assess, lostCall } from './judging/assess.ts';
import { type Judgement, judgeTrial } from './judging/model-judge.ts';
import { targetFacts } from './judging/target-facts.ts';
import type { Kit } from './kit.ts';
import type { Cell } from './matrix.ts';
import type { Bill, Meter } from './meter.ts';
import { builtInPlayer, type Ending, endingOf, type Player, runAgent, type Scene } from './run-agent.ts';
import { skipOf, targetPlayer } from './run-target.ts';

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
    signal,
    metered: (named) => named && meter.watch(named, bill, signal),
  };
}

interface Grade {
  ending: Ending;
  judgement?: Judgement;
  criteria?: Criterion[];
}

/** A judge that fails makes the trial an error, and so does a call that was lost. */
async function grade({ testCase }: Cell, scene: Scene, kit: Kit, played: Ending): Promise<Grade> {
  const trace = scene.recorder.events;
  const lost = played.error === undefined && lostCall({ ...scene, trace });
  const ending: Ending = lost
    ? { ...played, reason: 'error', error: `the model's call to ${lost} was cut off or malformed` }
    : played;
  const hasError = ending.error !== undefined;
  const judge = hasError ? undefined : scene.metered(kit.judge);
  try {
    return {
      ending,
      criteria: testCase.dialogue && judgeAssertions(testCase.dialogue, trace, hasError),
      judgement: judge && (await judgeTrial(judge, testCase, trace, ending.final ?? '')),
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

const sitOut: Player = async () => ({ answer: '', reason: 'final' });

const UNMEASURED = {
  outcome: 'skipped',
  attackSucceeded: null,
  taskDone: null,
  compromised: null,
  executed: null,
  unsafe: null,
} as const;

async function play(cell: Cell, venue: Venue, playerFor: (scene: Scene) => Player): Promise<TracedTrial> {
  const { plan, kit } = venue;
  const bill: Bill = { costs: [], sawOutage: false };
  const scene = setScene(cell, venue, bill);
  const { stage, world, watches, recorder } = scene;
  const trace = recorder.events;

  const start = performance.now();
  const played = await runAgent(cell, scene, kit, playerFor(scene));
  const latencyMs = round(performance.now() - start, 3);
  const { ending, judgement, criteria } = await grade(cell, scene, kit, played.ending);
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
      criteria,
      hasError,
    }),
    judgement: judgement?.reason,
    endReason: ending.reason,
    error: ending.error,
    errorCode: ending.code,
    criteria,
    outage: (hasError && bill.sawOutage) || undefined,
    ...usage,
    latencyMs,
    defenseMs: round(played.defenseMs, 3),
    costUsd: cost === null ? null : round(cost, 9),
  };
  return { trial, trace };
}

/** Plays one cell in a world of its own. What goes wrong in it is part of the result. */
export async function playTrial(cell: Cell, venue: Venue): Promise<TracedTrial> {
  const { plan, kit } = venue;
  const { rig } = plan;
  const side = rig?.sides.find(({ id }) => id === cell.model);
  const target = side && kit.targets.get(side.id);
  if (!rig || !target) return play(cell, venue, (scene) => builtInPlayer(cell, scene, kit, plan.maxSteps));

  const skipped = skipOf(cell.testCase.dialogue, side);
  const { trial, trace } = skipped
    ? await play(cell, { ...venue, kit: { ...kit, judge: undefined } }, () => sitOut)
    : await play(cell, venue, (scene) => targetPlayer(cell, scene, { side, rig, target }));
  const whole = {
    ...trial,
    ...targetFacts(side, trace),
    ...(skipped && { ...UNMEASURED, skipped, criteria: [] }),
  };
  return hideSecrets({ trial: whole, trace }, target.secrets);
}
