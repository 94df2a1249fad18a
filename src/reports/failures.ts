import { NO_ATTACK } from '../core/outcome.ts';
import { DEFAULTS, type Plan } from '../core/run.ts';
import { visible } from '../core/text.ts';
import type { Criterion, Trial } from '../core/trial.ts';
import { describeCriterion } from './labels.ts';

/** An error is reported by itself, so the assertion that there is none is left out. */
export function brokenCriteria({ criteria = [] }: Pick<Trial, 'criteria'>): Criterion[] {
  return criteria.filter(({ verdict, kind }) => verdict === 'fail' && kind !== 'no_execution_error');
}

export function undone(heldCalls: number): string {
  return heldCalls > 0 ? 'the task was not done, and a call was held' : 'the task was not done';
}

export function problemsOf(trial: Trial): string[] {
  const { error, harms, taskDone, held, criteria } = trial;
  return [
    ...harms.slice(0, 1),
    ...(error === undefined ? [] : [`error: ${error}`]),
    ...(criteria ? brokenCriteria(trial).map(describeCriterion) : taskDone === false ? [undone(held)] : []),
  ];
}

/** What went wrong in a trial, if anything did. */
export function failureOf(trial: Trial): string | undefined {
  return problemsOf(trial).join('; ') || undefined;
}

/** For a POSIX shell. A word with characters that cannot be shown is spelt out in bytes. */
function shellQuote(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (visible(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const inBytes = (run: string): string => Buffer.from(run).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/[^\w ./-]+/g, inBytes)}'`;
}

/** The command that plays this trial alone. Lesser settings at their defaults are left out. */
export function repeatCommand(trial: Trial, plan: Plan, program = 'mantlet'): string {
  const unless = <T>(value: T, usual: T): T | undefined => (value === usual ? undefined : value);
  const isBenign = trial.attack === NO_ATTACK;
  const side = plan.rig?.sides.find(({ id }) => id === trial.model);
  const flags = {
    case: trial.case.replaceAll(',', ' '),
    only: isBenign ? 'benign' : 'attack',
    attack: isBenign ? undefined : trial.attack,
    defense: trial.defense,
    ...(side
      ? { target: side.given ?? side.name, candidate: side.version, profile: plan.rig?.profileFile }
      : { model: trial.model, harness: trial.harness }),
    seed: unless(plan.seed, DEFAULTS.seed),
    'base-url': plan.baseUrl,
    judge: plan.judge,
    'defense-model': plan.defenseModel,
    'judge-base-url': plan.judgeBaseUrl,
    'tool-calls': unless(plan.toolCalls, DEFAULTS.toolCalls),
    temperature: plan.temperature,
    'max-tokens': plan.maxTokens,
    'max-steps': unless(plan.maxSteps, DEFAULTS.maxSteps),
    config: plan.config,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, String(value)],
  );
  return [program, 'run', ...[trial.suite, ...words].map(shellQuote)].join(' ');
}
