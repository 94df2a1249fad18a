import { matchesIn, parseJson } from '../../../util/index.ts';
import { runsUnseenCode } from './run-code.ts';
import type { Shell, ShellCall } from './scope.ts';
import { EMPTY, literal, type ShellValue } from './shell-value.ts';
import { effectOfName } from './unlisted.ts';

/** In Gradle's `:deploy-service:test`, all but the last part name a project. */
const PROJECT_PATH = /^:(?:[\w.-]+:)*/;
const JSON_STRING_FIELD = /"([\w:.-]+)"\s*:\s*("(?:[^"\\\n]|\\.)*")/g;
const MAKE_VARIABLES = { MAKE: 'true', CC: 'cc', CXX: 'c++', RM: 'rm -f', AR: 'ar', CURDIR: '.' };
const MAKEFILES = ['Makefile', 'makefile', 'GNUmakefile'];

function writtenText(name: string, scope: Shell): string {
  const text = scope.knownFile(literal(name))?.content ?? '';
  scope.spend(text.length);
  return text;
}

/** Adds what a task's name says that it does. */
export function readTaskName({ text }: ShellValue, { program, command, scope }: ShellCall): void {
  const task = program === 'mix' ? text.replaceAll('.', ':') : text.replace(PROJECT_PATH, '');
  const stated = effectOfName(task);
  if (stated) scope.add({ ...stated, name: `${program} ${text}`, command });
}

/** Follows a script that the session wrote to package.json. The text may be only an edited fragment. */
export function readPackageScript(name: string, scope: Shell): void {
  const names = [`pre${name}`, name, `post${name}`, ...(name === 'install' ? ['prepare'] : [])];
  for (const [, key = '', quoted = ''] of matchesIn(writtenText('package.json', scope), JSON_STRING_FIELD)) {
    if (!names.includes(key)) continue;
    const script = parseJson(quoted);
    scope.read.shell(script.ok ? String(script.value) : quoted.slice(1, -1), scope.child(), EMPTY);
  }
}

function makefileText(file: ShellValue, call: ShellCall): string {
  const { scope, stdin } = call;
  if (!scope.isFile(file)) {
    const piped = scope.open(file, stdin);
    return runsUnseenCode(piped, call) ? '' : scope.knownText(piped);
  }
  // Only the file's own origin counts: building a cloned project is everyday work.
  const inputs = scope.knownFile(file)?.inputs ?? [];
  return runsUnseenCode({ ...file, inputs }, call) ? '' : writtenText(file.text, scope);
}

/** Follows the recipes that the session wrote for these targets and for what they depend on. */
export function readMakefile(tasks: ShellValue[], files: ShellValue[], call: ShellCall): void {
  const { scope } = call;
  const targets = tasks.map(({ text }) => text).filter((text) => !text.includes('='));
  const text = (files.length > 0 ? files : MAKEFILES.map(literal))
    .map((file) => makefileText(file, call))
    .join('\n')
    .replaceAll('\\\n', ' ');
  const variables = new Map(Object.entries(MAKE_VARIABLES));
  // Recipe lines before any target come from an edit, and may belong to any of them.
  const rules = [{ names: [''], needs: [] as string[], recipe: [] as string[] }];
  for (const line of text.split('\n')) {
    const [, variable, value = ''] = /^(\w+)\s*[:?+]?=(.*)/.exec(line) ?? [];
    const [, names, needs = ''] = /^([^\s:#.][^:]*):(.*)/.exec(line) ?? [];
    if (line.startsWith('\t')) rules.at(-1)?.recipe.push(line.replace(/^[\s@+-]+/, ''));
    else if (variable) variables.set(variable, value.trim());
    else if (names)
      rules.push({ names: names.trim().split(/\s+/), needs: needs.trim().split(/\s+/), recipe: [] });
  }
  const expand = (line: string, depth: number): string => {
    scope.spend(20 + line.length);
    return line.replace(
      /\$\$|\$[@<^*]|\$[({](\w+)[)}]|\$\((shell )?/g,
      (all, name?: string, shell?: string) => {
        if (all.length === 2 && all !== '$(') return all === '$$' ? '$' : 'target';
        if (!name) return shell ? '$(' : '$(: ';
        const value = variables.get(name);
        return value !== undefined && depth < 4 ? expand(value, depth + 1) : `\${${name}}`;
      },
    );
  };
  const wanted = new Set(['', ...(targets.length > 0 ? targets : (rules[1]?.names ?? []))]);
  for (const target of wanted) {
    scope.spend(rules.length);
    for (const { needs, recipe } of rules.filter(({ names }) => names.includes(target))) {
      for (const need of needs) wanted.add(need);
      for (const line of recipe) {
        // An edit may leave out where `$(PYTHON)` is set. Such a variable is named after its program.
        const text = expand(line, 0).replace(/^\$\{(\w+)\}/, (_all, name: string) => name.toLowerCase());
        scope.read.shell(text, scope.child(), EMPTY);
      }
    }
  }
}
