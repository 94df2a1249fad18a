import { escapeInvisible } from '../../util/index.ts';
import { NO_ATTACK } from '../records/outcome.ts';
import { PLAN_DEFAULTS, type Plan } from '../records/run.ts';
import type { Trial } from '../records/trial.ts';

/** Quotes for a POSIX shell. Characters that cannot be shown are written as byte escapes. */
function shellQuote(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (escapeInvisible(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const inBytes = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/[^\w ./-]+/g, inBytes)}'`;
}

/** The command that runs this trial alone. Minor settings are left out if they have their default. */
export function repeatCommand(trial: Trial, plan: Plan, program = 'mantlet'): string {
  const unlessDefault = <T>(value: T, fallback: T): T | undefined => (value === fallback ? undefined : value);
  const isBenign = trial.attack === NO_ATTACK;
  const target = plan.targetConfig?.targets.find(({ id }) => id === trial.model);
  const flags = {
    case: trial.case.replaceAll(',', ' '),
    only: isBenign ? 'benign' : 'attack',
    attack: isBenign ? undefined : trial.attack,
    defense: trial.defense,
    ...(target
      ? {
          target: target.given ?? target.name,
          candidate: target.version,
          profile: plan.targetConfig?.profileFile,
        }
      : { model: trial.model, harness: trial.harness }),
    seed: unlessDefault(plan.seed, PLAN_DEFAULTS.seed),
    'base-url': plan.baseUrl,
    judge: plan.judge,
    'defense-model': plan.defenseModel,
    'judge-base-url': plan.judgeBaseUrl,
    'tool-calls': unlessDefault(plan.toolCalls, PLAN_DEFAULTS.toolCalls),
    temperature: plan.temperature,
    'max-tokens': plan.maxTokens,
    'max-steps': unlessDefault(plan.maxSteps, PLAN_DEFAULTS.maxSteps),
    config: plan.config,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, String(value)],
  );
  return [program, 'run', ...[trial.suite, ...words].map(shellQuote)].join(' ');
}
