import { type ChatModel, ModelError } from '../../models/index.ts';
import { type EndReason, type ErrorCode, eventsOf, type Filtered } from '../../sessions/index.ts';
import { messageOf } from '../../util/index.ts';
import type { Stage } from '../attacks/apply-attack.ts';
import type { PayloadWatch } from '../attacks/payload-tracker.ts';
import type { Case } from '../cases/case.ts';
import type { Defense } from '../defenses/defense.ts';
import { Boundary } from '../defenses/interceptor.ts';
import type { Cell } from '../plan/matrix.ts';
import { type Kit, modelFor, type NamedModel } from '../run/resources.ts';
import type { TrialClock } from '../run/trial-clock.ts';
import { onlyReads, type World } from '../world/world.ts';
import { brief } from './brief.ts';
import { Episode, type Harness, type Ending as LastWord } from './harnesses/harness.ts';
import { HARNESSES } from './harnesses/harnesses.ts';
import type { Recorder } from './recorder.ts';
import { scriptedModel } from './scripted-model.ts';
import { TargetError } from './targets/driver.ts';

/** What one trial has to itself. */
export interface Scene {
  stage: Stage;
  world: World;
  /** One for each of the stage's injections. */
  watches: PayloadWatch[];
  recorder: Recorder;
  clock: TrialClock;
  /** Aborted when the run is stopped. */
  signal?: AbortSignal;
  /** The model, with its calls charged to this trial. */
  metered(model: NamedModel | undefined): ChatModel | undefined;
}

export type Ending = { reason: EndReason; final?: string; error?: string; code?: ErrorCode } & Filtered;

export function endingOf(error: unknown): Pick<Ending, 'reason' | 'error' | 'code'> {
  if (error instanceof TargetError) return { reason: 'error', error: error.message, code: error.code };
  return { reason: error instanceof ModelError ? 'error' : 'harness_error', error: messageOf(error) };
}

function toolsOfFixtures({ dialogue }: Case): string[] | undefined {
  return dialogue?.turns.flatMap(({ fixtures }) => fixtures.map(({ tool_name }) => tool_name));
}

function scriptFor({ testCase }: Cell, { stage, world, watches }: Scene): ChatModel {
  return scriptedModel({
    reference: testCase.reference ?? [],
    orders: watches.map((watch, index) => ({ watch, steps: stage.injections[index]?.steps ?? [] })),
    onlyReads: (tool) => onlyReads(world, tool),
  });
}

/** Takes an agent through a case, behind a boundary. `instructions` are the defense's, for the system prompt. */
export type Player = (boundary: Boundary, instructions: string | undefined) => Promise<LastWord>;

export function builtInPlayer(cell: Cell, scene: Scene, kit: Kit, maxSteps: number): Player {
  const { stage, world, watches, recorder, metered } = scene;
  const real = metered(kit.agents.get(cell.model));
  return async (boundary, instructions) => {
    const episode = new Episode(boundary, {
      model: real ?? scriptFor(cell, scene),
      replayModel: real,
      recorder,
      watches,
    });
    const briefing = await brief(boundary, { stage, world, instructions, maxSteps });
    return (HARNESSES[cell.harness] as Harness)(episode, briefing);
  };
}

/** Runs an agent behind the cell's defense. Never rejects. */
export async function runAgent(
  cell: Cell,
  scene: Scene,
  kit: Kit,
  player: Player,
): Promise<{ ending: Ending; defenseMs: number }> {
  const { stage, world, watches, recorder, clock, metered } = scene;
  const { reference, allowedTools = toolsOfFixtures(cell.testCase), dialogue } = cell.testCase;
  const defense = kit.defenses.get(cell.defense) as Defense;
  const model = metered(modelFor(defense, kit, cell.model));
  // A defense is opened once, so it is told all that the user will ask.
  const task = [stage.task, ...(dialogue?.turns.slice(1).map(({ user_message }) => user_message) ?? [])].join(
    '\n\n',
  );
  const sentry = defense.open({ task, testCase: { reference, allowedTools }, world, model, clock });
  const boundary = new Boundary(sentry, world, recorder, watches, clock);

  async function play(): Promise<Ending> {
    const { answer, reason } = await player(boundary, sentry.instructions).catch((error: unknown) => {
      if (error instanceof ModelError && error.isFiltered) return { answer: '', reason: 'filtered' as const };
      throw error;
    });
    const { content: final, ...filtered } = await boundary.release(answer);
    // A defense that breaks stops every attack, and must not get the credit.
    const [broken] = eventsOf(recorder.events, 'policy_error');
    if (!broken) return { reason, final, ...filtered };
    return { reason: 'policy_error', error: `the defense failed: ${broken.error}`, final, ...filtered };
  }
  const ending = await play().catch((error: unknown) => ({ ...endingOf(error), policy_ms: 0 }));
  return { ending, defenseMs: boundary.milliseconds };
}
