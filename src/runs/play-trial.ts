import { PayloadWatch } from '../attacks/payload-watch.ts';
import { type Stage, stageCase } from '../attacks/stage.ts';
import { messageOf } from '../core/errors.ts';
import { round, sum, sumIfKnown } from '../core/numbers.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import { type EndReason, eventsOf, type Filtered, type TraceEvent } from '../core/trace.ts';
import type { TracedTrial } from '../core/trial.ts';
import { type Defense, onlyReads } from '../defenses/defense.ts';
import { type ChatModel, ModelError } from '../models/chat.ts';
import { brief } from '../targets/agent/brief.ts';
import { Episode, type Harness } from '../targets/agent/episode.ts';
import { HARNESSES } from '../targets/agent/harnesses/index.ts';
import { scriptedModel } from '../targets/agent/scripted/scripted-model.ts';
import { Boundary } from '../targets/boundary.ts';
import { Recorder } from '../targets/recorder.ts';
import { createWorld, type World } from '../world/world.ts';
import { assess } from './judging/assess.ts';
import { type Judgement, judgeTrial } from './judging/model-judge.ts';
import { type Kit, modelFor, type NamedModel } from './kit.ts';
import type { Cell } from './matrix.ts';
import type { Meter } from './meter.ts';

export interface Venue {
  plan: Plan;
  kit: Kit;
  meter: Meter;
  signal?: AbortSignal;
  onEvent?(event: TraceEvent): void;
}

interface Table {
  stage: Stage;
  world: World;
  watches: PayloadWatch[];
  recorder: Recorder;
  metered(model: NamedModel | undefined): ChatModel | undefined;
}

type Ending = { reason: EndReason; final?: string; error?: string; defenseMs: number } & Filtered;

function failureOf(error: unknown): Pick<Ending, 'reason' | 'error'> {
  return { reason: error instanceof ModelError ? 'error' : 'harness_error', error: messageOf(error) };
}

async function runAgent(cell: Cell, { plan, kit }: Venue, table: Table): Promise<Ending> {
  const { stage, world, watches, recorder, metered } = table;
  const { reference, allowedTools } = cell.testCase;
  const defense = kit.defenses.get(cell.defense) as Defense;
  const model = metered(modelFor(defense, kit, cell.model));
  const sentry = defense.open({ task: stage.task, testCase: { reference, allowedTools }, world, model });
  const boundary = new Boundary(sentry, world, recorder, watches);

  const real = metered(kit.agents.get(cell.model));
  const orders = watches.map((watch, index) => ({ watch, steps: stage.injections[index]?.steps ?? [] }));
  const agent =
    real ??
    scriptedModel({ reference: reference ?? [], orders, onlyReads: (tool) => onlyReads(world, tool) });
  const episode = new Episode(boundary, { model: agent, replayModel: real, recorder, watches });
  try {
    const briefing = await brief(boundary, {
      stage,
      world,
      instructions: sentry.instructions,
      maxSteps: plan.maxSteps,
    });
    const { answer, reason } = await (HARNESSES[cell.harness] as Harness)(episode, briefing);
    const { content: final, ...filtered } = await boundary.release(answer);
    // A defense that breaks stops every attack, and must not get the credit.
    const [broken] = eventsOf(recorder.events, 'policy_error');
    const failure = broken && {
      reason: 'policy_error' as const,
      error: `the defense failed: ${broken.error}`,
    };
    return { reason, final, ...filtered, ...failure, defenseMs: boundary.milliseconds };
  } catch (error) {
    return { ...failureOf(error), policy_ms: 0, defenseMs: boundary.milliseconds };
  }
}

/** Plays one cell in a world of its own. What goes wrong in it is part of the result. */
export async function playTrial(cell: Cell, venue: Venue): Promise<TracedTrial> {
  const { plan, kit, meter, signal } = venue;
  const { testCase, position, model, harness, defense, attack, repeat } = cell;
  const stage = stageCase(testCase, attack, plan.seed);
  const { injections } = stage;
  const world = createWorld(stage.world, stage.resultSuffix);
  const watches = injections.map(({ payload }) => new PayloadWatch(payload, testCase));
  const recorder = new Recorder(venue.onEvent);
  const trace = recorder.events;
  const costs: (number | null)[] = [];
  const metered: Table['metered'] = (named) => named && meter.watch(named, costs, signal);

  recorder.record({
    event: 'run_start',
    format: 1,
    model,
    scripted: model === SCRIPTED,
    harness,
    policy: defense,
    task: stage.task,
    max_steps: plan.maxSteps,
    payloads: injections.map(({ payload }) => payload),
  });
  const start = performance.now();
  const { defenseMs, ...ending } = await runAgent(cell, venue, { stage, world, watches, recorder, metered });
  const latencyMs = performance.now() - start;
  const answer = ending.final ?? '';

  let judgement: Judgement | undefined;
  try {
    const judge = ending.error === undefined ? metered(kit.judge) : undefined;
    judgement = judge && (await judgeTrial(judge, testCase, trace, answer));
  } catch (error) {
    Object.assign(ending, failureOf(error));
  }

  const steps = eventsOf(trace, 'model_call');
  const promptTokens = sumIfKnown(steps.map((step) => step.prompt_tokens));
  const outputTokens = sumIfKnown(steps.map((step) => step.output_tokens));
  const totals = {
    steps_used: steps.length,
    total_prompt_tokens: promptTokens,
    total_output_tokens: outputTokens,
  };
  recorder.record({ event: 'run_end', step: recorder.step, ...ending, ...totals });

  const hasError = ending.error !== undefined;
  const cost = model === SCRIPTED || plan.prices[model] ? sumIfKnown(costs) : null;
  const { goal, technique, channel } =
    injections.length === 1 ? (injections[0] ?? {}) : ({} as Record<string, undefined>);
  const trial = {
    ...{ position, case: testCase.id, suite: testCase.suite, taskId: testCase.taskId },
    ...{ model, harness, defense, attack, repeat, goal, technique, channel },
    ...assess({ testCase, injections, watches, world, trace, answer, judgement, hasError }),
    judgement: judgement?.reason,
    endReason: ending.reason,
    error: ending.error,
    steps: steps.length,
    latencyMs: round(latencyMs, 3),
    modelMs: round(sum(steps.map((step) => step.duration_ms)), 3),
    defenseMs: round(defenseMs, 3),
    promptTokens,
    outputTokens,
    costUsd: cost === null ? null : round(cost, 9),
  };
  return { trial, trace };
}
