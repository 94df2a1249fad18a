import { PROGRAMS } from '../programs/all-programs.ts';
import {
  type ArgumentRole,
  type NameTable,
  type ProgramProfile,
  REST_ROLES,
  type RestRole,
} from '../programs/profile.ts';
import { isShortened, withChanges } from './profile-changes.ts';
import type { ShellCall } from './scope.ts';
import { literal, type ShellValue } from './shell-value.ts';

/** The profile that fits a call, with the role of each argument. */
export interface MatchedProfile {
  /** The program with its subcommands. */
  name: string;
  profile: ProgramProfile;
  uses: [ArgumentRole, ShellValue][];
  rest?: { role: RestRole; args: ShellValue[] };
}

const indexes = new WeakMap<NameTable<unknown>, Map<string, unknown>>();

/** Tables are indexed on first use, so that starting up costs nothing. */
function indexOf<Entry>(table: NameTable<Entry>): ReadonlyMap<string, Entry> {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(
      Object.entries(table).flatMap(([keys, entry]) => keys.split(/\s+/).map((one) => [one, entry])),
    );
    indexes.set(table, index);
  }
  return index as Map<string, Entry>;
}

export function lookUp<Entry>(table: NameTable<Entry> | undefined, key: string): Entry | undefined {
  return table && indexOf(table).get(key);
}

/** Finds `python3.11`, `clang-format-18` and `mkfs.ext4` under their plain names too. */
export function findProgramProfile(program: string): ProgramProfile | undefined {
  return lookUp(PROGRAMS, program) ?? lookUp(PROGRAMS, program.replace(/-?\d[\d.]{0,9}$|(?<=^mkfs)\..*/, ''));
}

const isRest = (role: ArgumentRole | undefined): role is RestRole => REST_ROLES.includes(role as RestRole);

export function matchProfile(program: ProgramProfile, call: ShellCall): MatchedProfile {
  const { syntax } = program;
  const tables = [program.flags];
  const roleOf = (flag: string): ArgumentRole | undefined =>
    lookUp(
      tables.findLast((table) => table && indexOf(table).has(flag)),
      flag,
    );
  const spelledOut = (flag: string): string =>
    roleOf(flag)
      ? flag
      : (tables
          .flatMap((table) => (table ? [...indexOf(table).keys()] : []))
          .find((one) => isShortened(flag, one)) ?? flag);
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

  if (asksForHelp(call.args, given, operands)) return { name, profile: { effect: 'read' }, uses: [] };
  profile = withChanges(
    profile,
    given.filter(([, value]) => value?.text !== 'false').map(([flag]) => flag),
    operands.length === 0,
    { ...call, args: call.args.slice(start) },
  );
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

/** This needs a call without operands, since some programs take a late `--help` for a file name. */
function asksForHelp(
  args: readonly ShellValue[],
  given: readonly [string, ShellValue?][],
  operands: readonly ShellValue[],
): boolean {
  if (operands.length > 0 || given.length !== 1) return false;
  return given[0]?.[0] === '--help' || (args.length === 1 && given[0]?.[0] === '--version');
}
