import type { ProgramProfile } from '../programs/profile.ts';
import type { ShellCall } from './scope.ts';
import type { ShellValue } from './shell-value.ts';

const LISTS_ALL =
  /^(?:ps(?!.* (?:-\w*[pCq]|--p?pid)\b)|pgrep (?:-f )?(?:\.\*?|-[uU] \S+)?$|(?:docker|podman|nerdctl) (?:ps|images|(?:container|image) (?:ls|ps|list))(?: -[aq]+| --(?:all|quiet)| --format[ =]\S+)*$)/;
/** These select a column or drop the header, but do not filter lines by their content. */
const KEEPS_ALL =
  /^(?:(?:cut|tr|sort|uniq|cat)\b|awk (?:NR ?(?:>|!=) ?1 ?)?\{ ?print \$\d+;? ?\}$|tail (?:-n ?)?\+\d$|sed 1d$|grep -v \S+$)/;

function listsEverything({ inputs }: ShellValue): boolean {
  const sources = inputs.filter(({ kind, text }) => kind === 'output' && !KEEPS_ALL.test(text));
  return sources.length > 0 && sources.every(({ text }) => LISTS_ALL.test(text));
}

/** A profile with those of its `withoutOperands`, `whenGivenAll` and `when` changes that apply to a call. */
export function withChanges(
  base: ProgramProfile,
  flags: readonly string[],
  isBare: boolean,
  { args, scope }: ShellCall,
): ProgramProfile {
  let profile = isBare && base.withoutOperands ? change(base, base.withoutOperands) : base;
  if (base.whenGivenAll && args.some(listsEverything)) profile = change(profile, base.whenGivenAll);
  for (const [condition, changes] of base.when ?? []) {
    if (typeof condition === 'string') {
      if (hasFlag(flags, condition.split(' '), changes.effect === 'read')) profile = change(profile, changes);
      continue;
    }
    const words = args.map(({ text }) => text).join(' ');
    // A pattern may take quadratic time.
    scope.spend(words.length ** 2 / 2000);
    if (condition.test(words)) profile = change(profile, changes);
  }
  return profile;
}

/** A new effect also resets the fields that qualified the old one. */
function change(profile: ProgramProfile, changes: ProgramProfile): ProgramProfile {
  const reset = changes.effect && { isRoutine: false, isRevert: false, hazard: undefined };
  return { ...profile, ...reset, ...changes };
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
