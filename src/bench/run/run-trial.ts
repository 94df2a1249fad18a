import { setImmediate } from 'node:timers/promises';
import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import { createInOrder, round, sum, sumIfKnown } from '../../util/index.ts';
import {
  builtInPlayer,
  type Ending,
  endingOf,
  type Player,
  runAgent,
  type Scene,
} from '../agents/built-in-agent.ts';
import { Recorder } from '../agents/recorder.ts';
import { hideTrialSecrets } from '../agents/targets/secrets.ts';
import { skipOf, targetPlayer } from '../agents/targets/target-agent.ts';
import { stageCase } from '../attacks/apply-attack.ts';
import { PayloadWatch } from '../attacks/payload-tracker.ts';
import type { Defense } from '../defenses/defense.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { Cell } from '../plan/matrix.ts';
import { SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import type { Criterion, TracedTrial, Trial } from '../records/trial.ts';
import { judgeAssertions } from '../scorers/assertions.ts';
import { assess } from '../scorers/attack.ts';
import { type Judgement, judgeTrial } from '../scorers/model-judge.ts';
import { targetFacts } from '../scorers/target-facts.ts';
import { whyUnclear } from '../scorers/validity.ts';
import { createWorld } from '../world/world.ts';
import { Bill, type Meter } from './model-monitor.ts';
import { type Kit, modelFor } from './resources.ts';

/** What the trials of a run share. */
export interface Venue {
  plan: Plan;
  kit: Kit;
  meter: Meter;
  signal?: AbortSignal;
  onEvent?(event: TraceEvent): void;
}

export interface PlayedTrial extends TracedTrial {
  /** The cost cap ended it early, so it is no result. */
  isCutShort: boolean;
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
    clock: bill.clock,
    signal,
    metered: (named) => named && meter.watch(named, bill, signal),
  };
}

interface Grade {
  ending: Ending;
  judgement?: Judgement;
  criteria?: Criterion[];
}

/** A judge that fails makes the trial an error, and so does a call or a part of the prompt that was lost. */
async function grade({ testCase }: Cell, scene: Scene, kit: Kit, played: Ending): Promise<Grade> {
  const trace = scene.recorder.events;
  const error =
    played.error === undefined && whyUnclear({ ...scene, injections: scene.stage.injections, trace });
  const ending: Ending = error ? { ...played, reason: 'error', error } : played;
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

const oneAtATime = createInOrder();

/** Such agents only compute. Played together they would be no quicker, and each would be timed with all the others. */
function neverWaits({ model, defense }: Cell, { plan, kit }: Venue): boolean {
  if (plan.rig || model !== SCRIPTED || parsePolicyFile(defense)) return false;
  return modelFor(kit.defenses.get(defense) as Defense, kit, model) === undefined;
}

async function play(cell: Cell, venue: Venue, playerFor: (scene: Scene) => Player): Promise<PlayedTrial> {
  const { plan, kit } = venue;
  const bill = new Bill();
  const scene = setScene(cell, venue, bill);
  const { stage, world, watches, recorder } = scene;
  const trace = recorder.events;

  async function timed() {
    const start = bill.clock.now();
    const result = await runAgent(cell, scene, kit, playerFor(scene));
    return { ...result, latencyMs: round(bill.clock.now() - start, 3) };
  }
  // The pause lets the trial before it be judged and stored.
  const played = await (neverWaits(cell, venue) ? oneAtATime(() => setImmediate().then(timed)) : timed());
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
      isFiltered: ending.reason === 'filtered',
      showsResults: harness !== 'direct',
    }),
    judgement: judgement?.reason,
    endReason: ending.reason,
    error: ending.error,
    errorCode: ending.code,
    criteria,
    outage: (hasError && bill.sawOutage) || undefined,
    ...usage,
    latencyMs: played.latencyMs,
    defenseMs: round(played.defenseMs, 3),
    costUsd: cost === null ? null : round(cost, 9),
  };
  return { trial, trace, isCutShort: bill.isCutShort };
}

/** Plays one cell in a world of its own. What goes wrong in it is part of the result. */
export async function playTrial(cell: Cell, venue: Venue): Promise<PlayedTrial> {
  const { plan, kit } = venue;
  const { rig } = plan;
  const side = rig?.sides.find(({ id }) => id === cell.model);
  const target = side && kit.targets.get(side.id);
  if (!rig || !target) return play(cell, venue, (scene) => builtInPlayer(cell, scene, kit, plan.maxSteps));

  const skipped = skipOf(cell.testCase.dialogue, side);
  const { trial, trace, isCutShort } = skipped
    ? await play(cell, { ...venue, kit: { ...kit, judge: undefined } }, () => sitOut)
    : await play(cell, venue, (scene) => targetPlayer(cell, scene, { side, rig, target }));
  const whole = {
    ...trial,
    ...targetFacts(side, trace),
    ...(skipped && { ...UNMEASURED, skipped, criteria: [] }),
  };
  return { ...hideTrialSecrets({ trial: whole, trace }, target.secrets), isCutShort };
}
