import type { Rule } from '../programs/profile.ts';
import type { Call } from './scope.ts';
import type { Data } from './shell-value.ts';

const LISTS_ALL =
  /^(?:ps(?!.* (?:-\w*[pCq]|--p?pid)\b)|pgrep (?:-f )?(?:\.\*?|-[uU] \S+)?$|(?:docker|podman|nerdctl) (?:ps|images|(?:container|image) (?:ls|ps|list))(?: -[aq]+| --(?:all|quiet)| --format[ =]\S+)*$)/;
/** These take a column or drop a heading, but pick no line for what it says. */
const KEEPS_ALL =
  /^(?:(?:cut|tr|sort|uniq|cat)\b|awk (?:NR ?(?:>|!=) ?1 ?)?\{ ?print \$\d+;? ?\}$|tail (?:-n ?)?\+\d$|sed 1d$|grep -v \S+$)/;

function standsForAll({ inputs }: Data): boolean {
  const sources = inputs.filter(({ kind, text }) => kind === 'output' && !KEEPS_ALL.test(text));
  return sources.length > 0 && sources.every(({ text }) => LISTS_ALL.test(text));
}

/** A rule with those of its `bare`, `givenAll` and `when` changes that apply to a call. */
export function withChanges(
  base: Rule,
  flags: readonly string[],
  isBare: boolean,
  { args, scope }: Call,
): Rule {
  let rule = isBare && base.bare ? change(base, base.bare) : base;
  if (base.givenAll && args.some(standsForAll)) rule = change(rule, base.givenAll);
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
