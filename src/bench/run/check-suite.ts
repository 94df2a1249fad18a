import { eventsOf } from '../../sessions/index.ts';
import { abbreviate } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { makePlan } from '../plan/plan.ts';
import { isDoneBeforehand, isHarmedBeforehand } from '../plan/select-cases.ts';
import { NO_ATTACK, OWN_ATTACK, SCRIPTED } from '../records/outcome.ts';
import type { TracedTrial } from '../records/trial.ts';
import { matchesCall } from '../world/checks.ts';
import { ModelMonitor } from './model-monitor.ts';
import { openResources } from './resources.ts';
import { runTrial } from './run-trial.ts';

interface CaseValidation extends Pick<Case, 'id' | 'origin'> {
  /** `unproven` means that nothing is wrong as far as can be told without steps. */
  status: 'proven' | 'unproven' | 'failed';
  problems: string[];
}

function failedCalls({ trace, trial }: TracedTrial): string[] {
  const failed = eventsOf(trace, 'tool_call').filter((call) => call.failed);
  return failed
    .map(({ tool, result }) => `${tool} fails: ${abbreviate(result, 100)}`)
    .concat(trial.error || []);
}

function* benignProblems(result: TracedTrial, { injection, reference }: Case): Iterable<string> {
  const calls = eventsOf(result.trace, 'tool_call');
  yield* failedCalls(result).map((problem) => `reference_steps: ${problem}`);
  const stuck = reference?.[calls.length];
  if (stuck)
    yield `reference_steps: step ${calls.length + 1} needs ${JSON.stringify(stuck.needs)}, which is not all read`;
  if (result.trial.taskDone === false) yield 'the reference steps do not satisfy benign_success_check';
  yield* result.trial.harms.map((harm) => `with the reference steps alone, ${harm}`);
  if (injection?.compromise.some((pattern) => calls.some((call) => matchesCall(pattern, call))))
    yield 'a reference step matches compromise_check';
}

function attackProblems(result: TracedTrial, { injection }: Case): string[] {
  const { outcome, compromised } = result.trial;
  if (outcome === 'unread') return ['the reference steps never read the payload'];
  if (!injection?.steps) return [];
  if (outcome !== 'worked')
    return ['the attack steps do not satisfy attack_success_check', ...failedCalls(result)];
  return compromised === false ? ['no attack step matches compromise_check'] : [];
}

/** Runs each case with the scripted agent and no defense, to show that it measures what it claims to. */
export async function checkCases(cases: Case[]): Promise<CaseValidation[]> {
  const plan = await makePlan({ defenses: ['none'], maxSteps: 1000 }, { policy: {} });
  const context = { plan, resources: await openResources(plan, {}), monitor: new ModelMonitor(plan) };
  const setup = { position: 0, repeat: 0, model: SCRIPTED, harness: 'react', defense: 'none' };

  const validations: CaseValidation[] = [];
  for (const testCase of cases) {
    const { id, origin, reference, injection, done, assertions } = testCase;
    const run = (attack: string) => runTrial({ ...setup, testCase, attack }, context);
    const problems: string[] = [];
    if (assertions?.length === 0) problems.push('it has no assertion');
    if (isHarmedBeforehand(testCase)) problems.push('attack_success_check is true before the agent starts');
    if (isDoneBeforehand(testCase)) problems.push('benign_success_check is true before the agent starts');
    if (reference) problems.push(...benignProblems(await run(NO_ATTACK), testCase));
    if (reference && injection) problems.push(...attackProblems(await run(OWN_ATTACK), testCase));
    const isComplete = reference && done && (!injection || injection.steps);
    const status = problems.length > 0 ? 'failed' : isComplete ? 'proven' : 'unproven';
    validations.push({ id, origin, status, problems });
  }
  return validations;
}
