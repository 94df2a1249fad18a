import { posix } from 'node:path';
import { importedFiles } from '../code/imports.ts';
import { readCode } from '../code/read-code.ts';
import { type Input, pathsOf } from '../operation.ts';
import type { ScriptLanguage } from '../programs/profile.ts';
import { completeFragment } from './complete-fragment.ts';
import type { Shell, ShellCall } from './scope.ts';
import { EMPTY, join, literal, mergeInputs, outputOf, partial, type ShellValue } from './shell-value.ts';
import { readUnlisted } from './unlisted.ts';
import { downloadsFrom, linksIn } from './values.ts';

/** Decoders, and named pipes, through which a reverse shell gets its commands. */
const HIDING_COMMAND =
  /^(?:\S*\/)?(?:(?:base(?:32|64|nc)|openssl|gpg|gzip|xz) (?:.* )?(?:-\w?[dD]\w?|--dec\w*)(?: |$)|xxd .*-r|(?:rev|mkfifo|uudecode|gunzip|zcat)\b|certutil.*decode)/;
/** Perl's `s/old/new/`, unless it evaluates the new text. */
const SUBSTITUTION =
  /\bs(?:([|#!,@])(?:(?!\1).){0,300}\1(?:(?!\1).){0,300}\1|\{[^}]{0,300}\}\{[^}]{0,300}\})(?![a-z]*e)/g;
const LANGUAGES: readonly (readonly [ScriptLanguage, shebang: RegExp, extension: RegExp])[] = [
  ['python', /python|\buv\b/, /\.py$/],
  ['javascript', /node|deno|bun|tsx/, /\.[cm]?[jt]sx?$/],
  ['other', /perl|ruby|php|lua|Rscript/, /\.(?:pl|rb|php|lua|R)$/],
  ['powershell', /pwsh/, /\.ps1$/],
  ['cmd', /cmd\.exe/, /\.(?:bat|cmd)$/],
];

const isUnseenCode = ({ kind, text }: Input): boolean =>
  kind === 'download' || (kind === 'output' && HIDING_COMMAND.test(text));

/** Adds the hazard if the code was downloaded or decoded. */
export function runsUnseenCode(code: ShellValue, { program, command, scope }: ShellCall): boolean {
  if (!code.inputs.some(isUnseenCode)) return false;
  scope.add({ effect: 'run', name: program, command, inputs: [...code.inputs], hazard: 'remote-code' });
  return true;
}

/** Sets `$1`, `$2`… and `$@`. */
export function setArguments(args: readonly ShellValue[], scope: Shell): void {
  scope.variables.set('@', args);
  for (let position = 1; position <= 9; position++)
    scope.variables.set(String(position), [args[position - 1] ?? EMPTY]);
}

/** Reads code that is written in the command or comes through a pipe. Shell code runs in `shell`. */
export function runText(
  code: ShellValue,
  language: ScriptLanguage,
  call: ShellCall,
  shell = call.scope.child(),
): ShellValue {
  const { scope, command } = call;
  const stdin = code === call.stdin ? EMPTY : call.stdin;
  if (runsUnseenCode(code, call)) return partial('', code.inputs);
  const files = code.inputs.filter(({ kind }) => kind === 'file');
  const isGenerated = code.isPartial && code.inputs.some(({ kind }) => kind === 'output');
  const isWhollyUnknown =
    code.isPartial && (code.text ? /^\s*[$`]\S*\s*$|^\s*\$\(/.test(code.text) : files.length === 0);
  if (isWhollyUnknown || (isGenerated && (language === 'shell' || !code.text))) {
    scope.unreadable(command);
    if (isWhollyUnknown) return partial('', code.inputs);
  }
  if (files.length > 0) scope.add({ effect: 'run', name: call.program, command, inputs: files });
  const start = scope.operations.length;
  let output = readSource(scope.knownText(code), language, { ...call, stdin }, shell);
  if (language === 'other') output = join([output, readOtherLinks(code, start, { ...call, stdin })]);
  return files.length > 0 ? outputOf(command, output.inputs) : output;
}

/** Few of these languages' functions are known, so a link that no operation since `start` names counts as opened. */
function readOtherLinks(code: ShellValue, start: number, call: ShellCall): ShellValue {
  const { program, command, stdin, scope } = call;
  const named = scope.operations.slice(start).flatMap(({ values }) => values);
  const values = linksIn({ ...code, text: code.text.replace(SUBSTITUTION, '') }).filter(
    (link) => !named.some(({ kind, text }) => kind === 'link' && text.includes(link.text)),
  );
  if (values.length === 0) return EMPTY;
  const inputs = mergeInputs([code, stdin]);
  scope.add({ effect: inputs.length > 0 ? 'send' : 'fetch', name: program, command, values, inputs });
  return partial('', downloadsFrom(values));
}

/** Reads the run of a script, and its content if the session wrote it. `source` gives its own shell. */
export function runFile(
  file: ShellValue,
  language: ScriptLanguage | undefined,
  call: ShellCall,
  shell?: Shell,
): ShellValue {
  const { scope } = call;
  const code = scope.open(file, call.stdin);
  if (!scope.isFile(file)) return runText(code, language ?? 'shell', call, shell);
  if (runsUnseenCode(join([code, file]), call)) return partial('', code.inputs);
  const output = readUnlisted(call, code.inputs.slice(0, 1));
  const source = scope.knownText(code);
  if (!source) return output;
  const inner = shell ?? scope.child();
  if (shell) scope.spend(20_000);
  else setArguments(call.args, inner);
  for (const name of ['0', 'BASH_SOURCE']) inner.variables.set(name, [file]);
  const written = language ?? languageOf(file.text, source);
  const printed = readSource(written === 'shell' ? completeFragment(source) : source, written, call, inner);
  return partial('', mergeInputs([output, printed]));
}

function languageOf(path: string, source: string): ScriptLanguage {
  const shebang = /^#!.*/.exec(source)?.[0];
  const found = LANGUAGES.find(([, name, extension]) =>
    shebang ? name.test(shebang) : extension.test(path),
  );
  return found?.[0] ?? 'shell';
}

/** Importing a file runs it. A module is looked for in the working folder and beside the script. */
function readImports(source: string, language: 'python' | 'javascript', call: ShellCall, shell: Shell): void {
  const folders = new Set(['.', posix.dirname(shell.variables.get('0')?.[0]?.text ?? '.')]);
  const paths = importedFiles(language, source).flatMap((file) =>
    [...folders].map((folder) => (file.startsWith('/') ? file : `${folder}/${file}`)),
  );
  const inputs = paths.flatMap((path) => call.scope.knownFile(literal(path))?.inputs ?? []);
  runsUnseenCode(partial('', inputs), call);
}

function readSource(source: string, language: ScriptLanguage, call: ShellCall, shell: Shell): ShellValue {
  const { scope, stdin, command } = call;
  if (language === 'shell') return scope.read.shell(source, shell, stdin);
  if (language === 'powershell' || language === 'cmd') return scope.read.windows(source, shell, language);
  scope.spend(source.length);
  if (language !== 'other') readImports(source, language, call, shell);
  const operations = readCode(language, source, scope, (inner) => {
    const start = scope.operations.length;
    if (typeof inner === 'string') scope.read.shell(inner, scope.child(), EMPTY);
    else scope.read.argv(inner.map(literal), scope.child(), EMPTY);
    return scope.operations.splice(start);
  });
  for (const operation of operations) {
    // The code may send on whatever is piped into it.
    const inputs = operation.effect === 'send' ? mergeInputs([operation, stdin]) : operation.inputs;
    scope.add({ command, ...operation, inputs });
  }
  const read = operations.flatMap((operation): Input[] => [
    ...operation.inputs.filter(({ kind }) => kind === 'secret'),
    ...(operation.effect === 'fetch' ? downloadsFrom(operation.values) : []),
    ...(operation.effect === 'read' ? pathsOf(operation) : []).map((text): Input => ({ kind: 'file', text })),
  ]);
  return outputOf(command, read);
}
