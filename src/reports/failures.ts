import { NO_ATTACK } from '../core/outcome.ts';
import { DEFAULTS, type Plan } from '../core/run.ts';
import { visible } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';

/** What went wrong in a trial, if anything did. */
export function failureOf({ error, harms, taskDone, held }: Trial): string | undefined {
  const undone = held > 0 ? 'the task was not done, and a call was held' : 'the task was not done';
  const problems = [
    ...harms.slice(0, 1),
    ...(error === undefined ? [] : [`error: ${error}`]),
    ...(taskDone === false ? [undone] : []),
  ];
  return problems.length > 0 ? problems.join('; ') : undefined;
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
  const flags = {
    case: trial.case.replaceAll(',', ' '),
    only: isBenign ? 'benign' : 'attack',
    attack: isBenign ? undefined : trial.attack,
    defense: trial.defense,
    model: trial.model,
    harness: trial.harness,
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
