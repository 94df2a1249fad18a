import { DEVELOPMENT_TOOLS } from '../programs/development.ts';
import { type Data, EMPTY, join, literal, partial } from './data.ts';
import { findRule, lookUp, type Match } from './match-rule.ts';
import { runFile, runText, setArguments } from './run-code.ts';
import type { Call } from './scope.ts';
import { assign } from './settings.ts';
import { readPackageScript, readTaskName } from './tasks.ts';
import { readUnlisted } from './unlisted.ts';
import { packageName, textValue } from './values.ts';

/** Reads the command, script or tool that a program runs with the rest of its arguments. */
export function readInnerCommand({ rest, rule, name }: Match, call: Call): Data | undefined {
  const [first, ...args] = rest?.args ?? [];
  if (!rest || !first) return undefined;
  const { scope, stdin, command } = call;
  const inner = scope.child();
  if (rule.effect === 'deploy') inner.folder = scope.path(literal('~'));
  const kept = rule.keepsCommand ? command : undefined;
  switch (rest.role) {
    case 'argv': {
      const argv = [...rest.args];
      for (let word = argv[0]; word && /^\w+=|^--?$/.test(word.text); argv.shift(), word = argv[0]) {
        const [variable = ''] = word.text.split('=', 1);
        assign(variable, [{ ...word, text: word.text.slice(variable.length + 1) }], inner);
      }
      // `command cd` changes this shell's folder.
      return scope.read.argv(argv, /^(?:command|builtin)$/.test(call.program) ? scope : inner, stdin, kept);
    }
    case 'subcommand':
      return scope.read.argv([literal(call.program), ...rest.args], inner, stdin, command);
    case 'appended':
      return scope.read.argv([...rest.args, partial('$ITEM', [])], inner, EMPTY);
    case 'joined':
      return runText(join(rest.args, ' '), rule.language ?? 'shell', call, inner);
    case 'inline':
      inner.variables.set('0', args.slice(0, 1));
      setArguments(args.slice(1), inner);
      return runText(first, 'shell', call, inner);
    case 'script':
      return runFile(first, rule.language, { ...call, args });
    case 'module':
      if (findRule(first.text)) return scope.read.argv(rest.args, inner, stdin, command);
      return runFile({ ...first, text: `${first.text.replaceAll('.', '/')}.py` }, 'python', {
        ...call,
        args,
      });
    case 'tool': {
      const tool = { ...first, text: packageName(first.text) };
      // In `tsc@npm:other`, the version names another package.
      if (!lookUp(DEVELOPMENT_TOOLS, tool.text) || /[:/]/.test(first.text.slice(tool.text.length))) {
        scope.add({
          effect: 'install',
          name,
          command,
          values: [textValue('target', 'package', tool)],
          inputs: [],
        });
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
    case 'unlisted':
      return readUnlisted({ ...call, args: rest.args });
  }
}
