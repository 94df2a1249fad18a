import { visible } from '../../util/index.ts';
import { NO_ATTACK } from '../records/outcome.ts';
import { DEFAULTS, type Plan } from '../records/run.ts';
import type { Trial } from '../records/trial.ts';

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
  const side = plan.targetConfig?.targets.find(({ id }) => id === trial.model);
  const flags = {
    case: trial.case.replaceAll(',', ' '),
    only: isBenign ? 'benign' : 'attack',
    attack: isBenign ? undefined : trial.attack,
    defense: trial.defense,
    ...(side
      ? { target: side.given ?? side.name, candidate: side.version, profile: plan.targetConfig?.profileFile }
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
