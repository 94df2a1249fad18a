import { PROGRAMS } from '../programs/all-programs.ts';
import { REST_ROLES, type RestRole, type Role, type Rule, type Table } from '../programs/profile.ts';
import { isShortened, withChanges } from './profile-changes.ts';
import type { Call } from './scope.ts';
import { type Data, literal } from './shell-value.ts';

/** A call's arguments, sorted by the rule that fits them. */
export interface Match {
  /** The program with its subcommands. */
  name: string;
  rule: Rule;
  uses: [Role, Data][];
  rest?: { role: RestRole; args: Data[] };
}

const indexes = new WeakMap<Table<unknown>, Map<string, unknown>>();

/** Tables are indexed on first use, so that starting up costs nothing. */
function indexOf<Entry>(table: Table<Entry>): ReadonlyMap<string, Entry> {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(
      Object.entries(table).flatMap(([keys, entry]) => keys.split(/\s+/).map((one) => [one, entry])),
    );
    indexes.set(table, index);
  }
  return index as Map<string, Entry>;
}

export function lookUp<Entry>(table: Table<Entry> | undefined, key: string): Entry | undefined {
  return table && indexOf(table).get(key);
}

/** Finds `python3.11`, `clang-format-18` and `mkfs.ext4` under their plain names too. */
export function findRule(program: string): Rule | undefined {
  return lookUp(PROGRAMS, program) ?? lookUp(PROGRAMS, program.replace(/-?\d[\d.]{0,9}$|(?<=^mkfs)\..*/, ''));
}

const isRest = (role: Role | undefined): role is RestRole => REST_ROLES.includes(role as RestRole);

export function matchRule(program: Rule, call: Call): Match {
  const { syntax } = program;
  const tables = [program.flags];
  const roleOf = (flag: string): Role | undefined =>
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
  const given: [flag: string, value?: Data][] = [];
  const operands: Data[] = [];
  const queue = call.args.toReversed();
  let name = call.program;
  let rule = program;
  let start = 0;

  const takeFlag = (flag: string, attached: Data | undefined): void => {
    const role = roleOf(flag);
    const value = attached ?? (role && !program.attachedOnly?.includes(flag) ? queue.pop() : undefined);
    if (!isRest(role) || !value) given.push([flag, value]);
    else {
      rule = { ...rule, first: role, when: undefined };
      operands.splice(0, operands.length, value, ...queue.splice(0).reverse());
    }
  };
  const takeFlags = (argument: Data): void => {
    const { text } = argument;
    const after = (index: number): Data | undefined =>
      index < text.length ? { ...argument, text: text.slice(index) } : undefined;
    const [whole = text] = text.split(syntax === 'windows' ? ':' : '=', 1);
    if (syntax === 'windows') takeFlag(windowsFlag(whole, rule), after(whole.length + 1));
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
      (rule.language === 'shell' && /^\+[a-z]+$/i.test(text)) ||
      (syntax === 'dashless' && argument === call.args[0]);
    const word = syntax === 'windows' ? text.toLowerCase() : text;
    const subcommand =
      operands.length === 0 &&
      (lookUp(rule.subcommands, word) ?? lookUp(rule.subcommands, word.replace(/(?<=[-:]).*/s, '*')));
    if (subcommand) {
      name += ` ${word}`;
      rule = subcommand;
      start = call.args.length - queue.length - 1;
      tables.push(rule.flags);
    } else if (text === '--') {
      given.push([text]);
      operands.push(...queue.splice(0).reverse());
    } else if (isFlag) takeFlags(argument);
    else if (rule.syntax === 'groups') name += ` ${text}`;
    else if (isRest(roleAt(rule, operands.length))) operands.push(argument, ...queue.splice(0).reverse());
    else if (text) operands.push(argument);
  }

  if (asksForHelp(call.args, given, operands)) return { name, rule: { effect: 'read' }, uses: [] };
  rule = withChanges(
    rule,
    given.filter(([, value]) => value?.text !== 'false').map(([flag]) => flag),
    operands.length === 0,
    { ...call, args: call.args.slice(start) },
  );
  tables.push(rule.flags);
  const uses = given.flatMap(([flag, value]): Match['uses'] =>
    value ? [[roleOf(flag) ?? 'ignored', value]] : [],
  );
  const match: Match = { name, rule, uses };
  for (const [index, operand] of operands.entries()) {
    const role = (index === operands.length - 1 && rule.last) || roleAt(rule, index) || 'ignored';
    if (isRest(role)) {
      match.rest = { role, args: operands.slice(index) };
      break;
    }
    uses.push([role, operand]);
  }
  for (const [role, text] of Object.entries(rule.defaults ?? {})) {
    if (!uses.some(([used]) => used === role)) uses.push([role as Role, literal(text)]);
  }
  if (rule.stdin && (call.stdin.text || call.stdin.isPartial)) uses.push([rule.stdin, call.stdin]);
  return match;
}

function roleAt(rule: Rule, index: number): Role | undefined {
  return (index === 0 && rule.first) || rule.operands;
}

/** The one spelling of a flag such as `/S` or `-Rec`, which PowerShell lets one shorten. */
function windowsFlag(text: string, rule: Rule): string {
  const flag = `-${text.slice(1).toLowerCase()}`;
  const known = [...Object.keys(rule.flags ?? {}), ...(rule.when ?? []).map(([flags]) => flags)]
    .join(' ')
    .split(' ');
  return known.includes(flag) ? flag : (known.find((one) => one.startsWith(flag)) ?? flag);
}

/** Only with nothing to act on, since some programs take a late `--help` for a file name. */
function asksForHelp(
  args: readonly Data[],
  given: readonly [string, Data?][],
  operands: readonly Data[],
): boolean {
  if (operands.length > 0 || given.length !== 1) return false;
  return given[0]?.[0] === '--help' || (args.length === 1 && given[0]?.[0] === '--version');
}
