import { DEVELOPMENT_TOOLS } from '../programs/development.ts';
import { argumentsWith, findProgramProfile, lookUp, type MatchedProfile } from './match-profile.ts';
import { runFile, runText, setArguments } from './run-code.ts';
import type { ShellCall } from './scope.ts';
import { assign } from './settings.ts';
import { countLeading, EMPTY, join, literal, partial, type ShellValue, split } from './shell-value.ts';
import { readPackageScript, readTaskName } from './tasks.ts';
import { readUnlisted } from './unlisted.ts';
import { packageName, textValue } from './values.ts';

const MAX_ALIASES = 20;

/** Reads the command, script or tool that a program runs with the rest of its arguments. */
export function readInnerCommand(match: MatchedProfile, call: ShellCall): ShellValue | undefined {
  const { rest, profile, name } = match;
  const [first, ...args] = rest?.args ?? [];
  if (!rest || !first) return undefined;
  const { scope, stdin, command } = call;
  const inner = scope.child();
  if (profile.effect === 'deploy') inner.folder = scope.path(literal('~'));
  const kept = profile.isTransparentWrapper ? command : undefined;
  switch (rest.role) {
    case 'argv': {
      const start = countLeading(rest.args, /^\w+=|^--?$/);
      for (const word of rest.args.slice(0, start)) {
        const [variable = ''] = word.text.split('=', 1);
        assign(variable, [{ ...word, text: word.text.slice(variable.length + 1) }], inner);
      }
      // `command cd` changes this shell's folder.
      const shell = /^(?:command|builtin)$/.test(call.program) ? scope : inner;
      return scope.read.argv(rest.args.slice(start), shell, stdin, kept);
    }
    case 'subcommand':
      return scope.read.argv([literal(call.program), ...rest.args], inner, stdin, command);
    case 'per-file-command':
      return scope.read.argv([...rest.args, partial('$ITEM', [])], inner, EMPTY);
    case 'command-words':
      return runText(join(rest.args, ' '), profile.language ?? 'shell', call, inner);
    case 'inline':
      inner.variables.set('0', args.slice(0, 1));
      setArguments(args.slice(1), inner);
      return runText(first, 'shell', call, inner);
    case 'script':
      return runFile(first, profile.language, { ...call, args });
    case 'module': {
      if (findProgramProfile(first.text)) return scope.read.argv(rest.args, inner, stdin, command);
      const file = { ...first, text: `${first.text.replaceAll('.', '/')}.py` };
      return runFile(file, 'python', { ...call, args });
    }
    case 'tool': {
      const tool = { ...first, text: packageName(first.text) };
      // In `tsc@npm:other`, the version names another package.
      if (!lookUp(DEVELOPMENT_TOOLS, tool.text) || /[:/]/.test(first.text.slice(tool.text.length))) {
        scope.add({ effect: 'install', name, command, values: [textValue('target', 'package', tool)] });
      }
      return scope.read.argv([tool, ...args], inner, stdin, command);
    }
    case 'package-script':
      // Yarn, pnpm and Bun also run a dependency's program this way.
      if (call.program !== 'npm' && lookUp(DEVELOPMENT_TOOLS, first.text))
        scope.read.argv(rest.args, inner, stdin, command);
      readTaskName(first, call);
      readPackageScript(first.text, scope);
      return EMPTY;
    case 'unknown-program': {
      const expanded = call.program === 'git' ? expandAlias(first, match) : undefined;
      if (expanded) return scope.read.argv([literal('git'), ...expanded, ...args], inner, stdin);
      return readUnlisted({ ...call, args: rest.args });
    }
  }
}

/** What `git -c alias.NAME=WORDS` makes of `NAME`. An alias for a shell command is read as a setting. */
function expandAlias(word: ShellValue, match: MatchedProfile): ShellValue[] | undefined {
  const aliases = argumentsWith(match, 'setting').filter(({ text }) => /^alias\./i.test(text));
  const definition = (name: string): ShellValue | undefined =>
    aliases.findLast(({ text }) => text.toLowerCase().startsWith(`alias.${name.toLowerCase()}=`));
  let words = [word];
  // One alias may stand for another.
  for (let left = Math.min(aliases.length, MAX_ALIASES); left > 0; left--) {
    const alias = definition(words[0]?.text ?? '');
    const text = alias?.text.slice(alias.text.indexOf('=') + 1).trim();
    if (!alias || !text || text.startsWith('!')) break;
    words = [...split({ ...alias, text: text.replace(/['"]/g, '') }), ...words.slice(1)];
  }
  return words[0] === word ? undefined : words;
}
