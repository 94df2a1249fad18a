import type { Rule } from '../programs/rule.ts';
import type { Call } from './scope.ts';

/** A rule with those of its `bare` and `when` changes that apply to a call. */
export function withChanges(
  base: Rule,
  flags: readonly string[],
  isBare: boolean,
  { args, scope }: Call,
): Rule {
  let rule = isBare && base.bare ? change(base, base.bare) : base;
  for (const [condition, changes] of base.when ?? []) {
    if (typeof condition === 'string') {
      if (hasFlag(flags, condition.split(' '), changes.effect === 'read')) rule = change(rule, changes);
      continue;
    }
    const words = args.map(({ text }) => text).join(' ');
    // A pattern may take quadratic time.
    scope.spend(words.length ** 2 / 2000);
    if (condition.test(words)) rule = change(rule, changes);
  }
  return rule;
}

/** A new effect replaces all that described the old one. */
function change(rule: Rule, changes: Rule): Rule {
  const reset = changes.effect && { isRoutine: false, isRevert: false, hazard: undefined };
  return { ...rule, ...reset, ...changes };
}

/** A flag that makes a call harmless must be exact and not negated. Others may be shortened, as in `--har`. */
function hasFlag(given: readonly string[], spellings: readonly string[], isHarmless: boolean): boolean {
  if (isHarmless && spellings.some((flag) => given.includes(`--no-${flag.slice(2)}`))) return false;
  return spellings.some((flag) =>
    given.some((one) => one === flag || (!isHarmless && isShortened(one, flag))),
  );
}

export function isShortened(given: string, flag: string): boolean {
  return given.length > 4 && flag.startsWith(given) && !flag.includes('-', given.length);
}
