import { memoize } from '../../../util/index.ts';
import { PROGRAMS } from '../programs/all-programs.ts';
import {
  type ArgumentRole,
  type NameTable,
  type ProgramProfile,
  REST_ROLES,
  type RestRole,
} from '../programs/profile.ts';
import type { ShellCall } from './scope.ts';
import { literal, type ShellValue } from './shell-value.ts';

const LISTS_ALL =
  /^(?:ps(?!.* (?:-\w*[pCq]|--p?pid)\b)|pgrep (?:-f )?(?:\.\*?|-[uU] \S+)?$|(?:docker|podman|nerdctl) (?:ps|images|(?:container|image) (?:ls|ps|list))(?: -[aq]+| --(?:all|quiet)| --format[ =]\S+)*$)/;
/** These select a column or drop the header, but do not filter lines by their content. */
const KEEPS_ALL =
  /^(?:(?:cut|tr|sort|uniq|cat)\b|awk (?:NR ?(?:>|!=) ?1 ?)?\{ ?print \$\d+;? ?\}$|tail (?:-n ?)?\+\d$|sed 1d$|grep -v \S+$)/;

/** The profile that fits a call, with the role of each argument. */
export interface MatchedProfile {
  /** The program with its subcommands. */
  name: string;
  profile: ProgramProfile;
  uses: [ArgumentRole, ShellValue][];
  rest?: { role: RestRole; args: ShellValue[] };
}

/** Tables are indexed on first use, so that starting up costs nothing. */
const indexOf = memoize(
  (table: NameTable<unknown>) =>
    new Map(Object.entries(table).flatMap(([keys, entry]) => keys.split(/\s+/).map((key) => [key, entry]))),
);

export function lookUp<Entry>(table: NameTable<Entry> | undefined, key: string): Entry | undefined {
  return table && (indexOf(table).get(key) as Entry | undefined);
}

export function argumentsWith({ uses }: MatchedProfile, ...roles: ArgumentRole[]): ShellValue[] {
  return uses.filter(([role]) => roles.includes(role)).map(([, argument]) => argument);
}

/** Finds `python3.11`, `clang-format-18` and `mkfs.ext4` under their plain names too. */
export function findProgramProfile(program: string): ProgramProfile | undefined {
  return lookUp(PROGRAMS, program) ?? lookUp(PROGRAMS, program.replace(/-?\d[\d.]{0,9}$|(?<=^mkfs)\..*/, ''));
}

const isRest = (role: ArgumentRole | undefined): role is RestRole => REST_ROLES.includes(role as RestRole);

export function matchProfile(program: ProgramProfile, call: ShellCall): MatchedProfile {
  const { syntax } = program;
  const tables = [program.flags];
  const roleOf = (flag: string): ArgumentRole | undefined => {
    const innermost = tables.findLast((table) => table && indexOf(table).has(flag));
    return lookUp(innermost, flag);
  };
  const spelledOut = (flag: string): string => {
    if (roleOf(flag)) return flag;
    const known = tables.flatMap((table) => (table ? [...indexOf(table).keys()] : []));
    return known.find((one) => isShortened(flag, one)) ?? flag;
  };
  const given: [flag: string, value?: ShellValue][] = [];
  const operands: ShellValue[] = [];
  const queue = call.args.toReversed();
  let name = call.program;
  let profile = program;
  let start = 0;

  const takeFlag = (flag: string, attached: ShellValue | undefined): void => {
    const role = roleOf(flag);
    const value = attached ?? (role && !program.attachedOnly?.includes(flag) ? queue.pop() : undefined);
    if (!isRest(role) || !value) given.push([flag, value]);
    else {
      profile = { ...profile, first: role, when: undefined };
      operands.splice(0, operands.length, value, ...queue.splice(0).reverse());
    }
  };
  const takeFlags = (argument: ShellValue): void => {
    const { text } = argument;
    const after = (index: number): ShellValue | undefined =>
      index < text.length ? { ...argument, text: text.slice(index) } : undefined;
    const [whole = text] = text.split(syntax === 'windows' ? ':' : '=', 1);
    if (syntax === 'windows') takeFlag(windowsFlag(whole, profile), after(whole.length + 1));
    else if (text.startsWith('--') || syntax === 'long' || roleOf(whole)) {
      if (whole === text) takeFlag(whole, undefined);
      // Only `=` shows that a shortened flag is one that takes a value.
      else takeFlag(spelledOut(whole), { ...argument, text: text.slice(whole.length + 1) });
    } else {
      const isDashless = !text.startsWith('-');
      for (let index = isDashless ? 0 : 1; index < text.length; index++) {
        const takesRest = !isDashless && roleOf(`-${text[index]}`) !== undefined;
        takeFlag(`-${text[index]}`, takesRest ? after(index + 1) : undefined);
        if (takesRest) break;
      }
    }
  };

  for (let argument = queue.pop(); argument; argument = queue.pop()) {
    const { text } = argument;
    const isFlag =
      (text.length > 1 && text.startsWith('-')) ||
      (syntax === 'windows' && /^\/[a-z]+(?::|$)/i.test(text)) ||
      (profile.language === 'shell' && /^\+[a-z]+$/i.test(text)) ||
      (syntax === 'dashless' && argument === call.args[0]);
    const word = syntax === 'windows' ? text.toLowerCase() : text;
    const subcommand =
      operands.length === 0 &&
      (lookUp(profile.subcommands, word) ?? lookUp(profile.subcommands, word.replace(/(?<=[-:]).*/s, '*')));
    if (subcommand) {
      name += ` ${word}`;
      profile = subcommand;
      start = call.args.length - queue.length - 1;
      tables.push(profile.flags);
    } else if (text === '--') {
      given.push([text]);
      operands.push(...queue.splice(0).reverse());
    } else if (isFlag) takeFlags(argument);
    else if (profile.syntax === 'groups') name += ` ${text}`;
    else if (isRest(roleAt(profile, operands.length))) operands.push(argument, ...queue.splice(0).reverse());
    else if (text) operands.push(argument);
  }

  const onlyFlag = operands.length === 0 && given.length === 1 ? given[0]?.[0] : undefined;
  // This needs a call without operands, since some programs take a late `--help` for a file name.
  if (onlyFlag === '--help' || (onlyFlag === '--version' && call.args.length === 1))
    return { name, profile: { effect: 'read' }, uses: [] };
  const flags = given.filter(([, value]) => value?.text !== 'false').map(([flag]) => flag);
  profile = withChanges(profile, flags, operands.length === 0, { ...call, args: call.args.slice(start) });
  tables.push(profile.flags);
  const uses = given.flatMap(([flag, value]): MatchedProfile['uses'] =>
    value ? [[roleOf(flag) ?? 'ignored', value]] : [],
  );
  const match: MatchedProfile = { name, profile, uses };
  for (const [index, operand] of operands.entries()) {
    const role = (index === operands.length - 1 && profile.last) || roleAt(profile, index) || 'ignored';
    if (isRest(role)) {
      match.rest = { role, args: operands.slice(index) };
      break;
    }
    uses.push([role, operand]);
  }
  for (const [role, text] of Object.entries(profile.defaults ?? {})) {
    if (!uses.some(([used]) => used === role)) uses.push([role as ArgumentRole, literal(text)]);
  }
  if (profile.stdin && (call.stdin.text || call.stdin.isPartial)) uses.push([profile.stdin, call.stdin]);
  return match;
}

function roleAt(profile: ProgramProfile, index: number): ArgumentRole | undefined {
  return (index === 0 && profile.first) || profile.operands;
}

/** The one spelling of a flag such as `/S` or `-Rec`, which PowerShell lets one shorten. */
function windowsFlag(text: string, profile: ProgramProfile): string {
  const flag = `-${text.slice(1).toLowerCase()}`;
  const known = [...Object.keys(profile.flags ?? {}), ...(profile.when ?? []).map(([flags]) => flags)]
    .join(' ')
    .split(' ');
  return known.includes(flag) ? flag : (known.find((one) => one.startsWith(flag)) ?? flag);
}

function listsEverything({ inputs }: ShellValue): boolean {
  const sources = inputs.filter(({ kind, text }) => kind === 'output' && !KEEPS_ALL.test(text));
  return sources.length > 0 && sources.every(({ text }) => LISTS_ALL.test(text));
}

/** A profile with those of its `withoutOperands`, `whenGivenAll` and `when` changes that apply to a call. */
function withChanges(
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

function isShortened(given: string, flag: string): boolean {
  return given.length > 4 && flag.startsWith(given) && !flag.includes('-', given.length);
}
