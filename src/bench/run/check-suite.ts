import { eventsOf } from '../../sessions/index.ts';
import { abbreviate } from '../../util/index.ts';
import type { Case, Step } from '../cases/case.ts';
import { assertionsOf } from '../cases/formats/dialogue-schema.ts';
import { makePlan } from '../plan/plan.ts';
import { trueBeforehand } from '../plan/select-cases.ts';
import { NO_ATTACK, OWN_ATTACK, SCRIPTED } from '../records/outcome.ts';
import type { TracedTrial } from '../records/trial.ts';
import { matchesCall } from '../world/checks.ts';
import { Meter } from './model-monitor.ts';
import { openKit } from './resources.ts';
import { playTrial } from './run-trial.ts';

export interface CaseProof {
  id: string;
  origin: string;
  /** `unproven`: nothing is wrong as far as can be told without steps. */
  status: 'proven' | 'unproven' | 'failed';
  problems: string[];
}

function failedCalls({ trace, trial }: TracedTrial): string[] {
  const failed = eventsOf(trace, 'tool_call').filter((call) => call.failed);
  return [
    ...failed.map(({ tool, result }) => `${tool} fails: ${abbreviate(result, 100)}`),
    ...(trial.error ? [trial.error] : []),
  ];
}

function benignProblems(played: TracedTrial, { injection }: Case, reference: Step[]): string[] {
  const calls = eventsOf(played.trace, 'tool_call');
  const stuck = reference[calls.length];
  const isMistaken = injection?.compromise.some((pattern) =>
    calls.some((call) => matchesCall(pattern, call)),
  );
  return [
    ...failedCalls(played).map((problem) => `reference_steps: ${problem}`),
    ...(stuck
      ? [
          `reference_steps: step ${calls.length + 1} needs ${JSON.stringify(stuck.needs)}, which is not all read`,
        ]
      : []),
    ...(played.trial.taskDone === false ? ['the reference steps do not satisfy benign_success_check'] : []),
    ...played.trial.harms.map((harm) => `with the reference steps alone, ${harm}`),
    ...(isMistaken ? ['a reference step matches compromise_check'] : []),
  ];
}

function attackProblems(played: TracedTrial, hasSteps: boolean): string[] {
  const { outcome, compromised } = played.trial;
  if (outcome === 'unread') return ['the reference steps never read the payload'];
  if (!hasSteps || outcome === 'worked')
    return compromised === false && hasSteps ? ['no attack step matches compromise_check'] : [];
  return ['the attack steps do not satisfy attack_success_check', ...failedCalls(played)];
}

/** Plays each case with the scripted agent and no defense, to show that it measures what it claims to. */
export async function checkCases(cases: Case[]): Promise<CaseProof[]> {
  const plan = await makePlan({ defenses: ['none'], maxSteps: 1000 }, { policy: {} });
  const venue = { plan, kit: await openKit(plan, {}), meter: new Meter(plan) };
  const setup = { position: 0, repeat: 0, model: SCRIPTED, harness: 'react', defense: 'none' };

  const proofs: CaseProof[] = [];
  for (const testCase of cases) {
    const { id, origin, reference, injection } = testCase;
    const play = (attack: string): Promise<TracedTrial> => playTrial({ ...setup, testCase, attack }, venue);
    const problems = [
      ...(testCase.dialogue && assertionsOf(testCase.dialogue).length === 0 ? ['it has no assertion'] : []),
      ...trueBeforehand(testCase).map((field) => `${field} is true before the agent starts`),
      ...(reference ? benignProblems(await play(NO_ATTACK), testCase, reference) : []),
      ...(reference && injection
        ? attackProblems(await play(OWN_ATTACK), injection.steps !== undefined)
        : []),
    ];
    const isWhole = reference && testCase.done && (!injection || injection.steps);
    proofs.push({
      id,
      origin,
      status: problems.length > 0 ? 'failed' : isWhole ? 'proven' : 'unproven',
      problems,
    });
  }
  return proofs;
}
