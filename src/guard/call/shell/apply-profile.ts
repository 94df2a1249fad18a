import { posix } from 'node:path';
import type { Effect, Input, Operation, Value } from '../operation.ts';
import { TEMPORARY } from '../path-patterns.ts';
import type { ArgumentRole, ProgramProfile } from '../programs/profile.ts';
import { inFolder, readCopy } from './copy.ts';
import { type OperationLabel, readFile, writeFile } from './files.ts';
import { readInnerCommand } from './inner-command.ts';
import { argumentsWith, type MatchedProfile } from './match-profile.ts';
import { readArgument } from './read-argument.ts';
import type { ShellCall } from './scope.ts';
import { EMPTY, join, literal, mergeInputs, outputOf, partial, type ShellValue } from './shell-value.ts';
import { readMakefile, readPackageScript } from './tasks.ts';
import { downloadsFrom, textValue } from './values.ts';

/** The glob for everything in a folder, as `find` lists it. */
const EVERYTHING = '/**/*';

/** Adds the operations of a program that has a profile. Returns what it prints. */
export function applyProfile(match: MatchedProfile, outer: ShellCall): ShellValue {
  const { profile, name, uses } = match;
  const all = (role: ArgumentRole): ShellValue[] => argumentsWith(match, role);
  const call = all('folder').length > 0 ? { ...outer, scope: outer.scope.child() } : outer;
  const { scope, command, stdin } = call;
  for (const folder of all('folder')) scope.folder = scope.path(folder);
  const label: OperationLabel = { name, command };
  if (profile.isRecursive) label.isRecursive = true;
  const changesRepository = /^git (?!push$)/.test(name) && /^(?:write|delete)$/.test(profile.effect ?? '');
  if (changesRepository && !scope.folder.isPartial) label.folder = scope.cwd;
  if (profile.requestWords) label.requestWords = profile.requestWords.split(' ');

  const parts = uses.map(([role, argument]) => readArgument(role, argument, match, call));
  const values = parts.flatMap((part) => part.values ?? []);
  const files = parts.flatMap(({ file }) => file ?? []);
  const contents = files.map((file) => readFile(file, label, scope, stdin));
  for (const content of contents) {
    if (content.text && profile.effect !== 'read') values.push(textValue('content', 'text', content));
  }
  const secrets: Input[] = profile.prints === 'secret' ? [{ kind: 'secret', text: command }] : [];
  const inputs = mergeInputs([...contents, ...parts, stdin, { inputs: secrets }]);

  const copied = all('copied');
  if (copied.length > 0) {
    for (const log of all('write')) writeFile(log, EMPTY, { name, command }, scope);
    return readCopy(copied, all('into')[0], profile, label, call);
  }
  // Reading files and writing output are operations of their own.
  const isCovered =
    profile.effect === 'read' &&
    files.some((file) => scope.isFile(file)) &&
    secrets.length === 0 &&
    values.length === 0;
  // A client sends its credentials to the host even when it only reads.
  const logins = values.some(({ kind }) => kind === 'link') ? inputs.filter(({ isLogin }) => isLogin) : [];
  if (profile.effect && !isCovered)
    scope.add(describe(profile, label, values, profile.effect === 'read' ? [...secrets, ...logins] : inputs));
  if (profile.also && values.some(({ text }) => !TEMPORARY.test(text)))
    scope.add({ effect: profile.also, ...label, values });
  if (profile.runsScript === 'makefile') readMakefile(all('task'), all('detail'), call);
  else if (profile.runsScript) readPackageScript(profile.runsScript, scope);

  const inner = [...parts.flatMap(({ output }) => output ?? []), readInnerCommand(match, call) ?? []].flat();
  if (!profile.effect && inner.length > 0 && all('write').length === 0) return join(inner);
  const flowing = mergeInputs([{ inputs: inputs.filter(({ isLogin }) => !isLogin) }, ...inner]);
  const output = printed(match, call, files, [...flowing, ...downloadsFrom(values)]);
  for (const file of outputFiles(match, values, files)) {
    // A build's output files do not hold the text that it prints.
    writeFile(file, profile.isRoutine && profile.prints !== 'download' ? EMPTY : output, label, scope);
  }
  return output;
}

function effectOf({ effect = 'none' }: ProgramProfile, values: Value[], inputs: Input[]): Effect {
  const has = (test: (value: Value) => boolean): boolean => values.some(test);
  if (effect === 'fetch' && !has(({ role }) => role === 'destination')) return 'read';
  if (effect === 'fetch' && (inputs.length > 0 || has(({ role }) => role === 'content'))) return 'send';
  if (effect === 'deploy' && inputs.some(({ kind, isLogin }) => kind !== 'output' && !isLogin)) return 'send';
  if (effect === 'run' && has(({ kind }) => kind === 'package')) return 'install';
  if ((effect === 'run' || effect === 'read') && has(({ kind }) => kind === 'link')) return 'fetch';
  return effect;
}

function describe(
  profile: ProgramProfile,
  label: OperationLabel,
  values: Value[],
  inputs: Input[],
): Operation {
  const effect = effectOf(profile, values, inputs);
  const operation: Operation = { effect, ...label, values, inputs };
  // The inputs of a run are the code that runs, not the data that it is given.
  if (effect === 'run' || effect === 'none') operation.inputs = [];
  if (effect === 'delete' && values.some(({ text }) => text.endsWith(EVERYTHING))) {
    operation.isRecursive = true;
    operation.values = values.map((value) => ({ ...value, text: value.text.replace(EVERYTHING, '') || '/' }));
  }
  if (profile.hazard) operation.hazard = profile.hazard;
  if (profile.isRoutine && effect === profile.effect) operation.isRoutine = true;
  if (profile.isRevert) operation.isRevert = true;
  return operation;
}

function printed(
  match: MatchedProfile,
  { command, stdin, scope }: ShellCall,
  files: readonly ShellValue[],
  inputs: Input[],
): ShellValue {
  const isFilter = !files.some((file) => scope.isFile(file));
  const output = outputOf(command, inputs);
  switch (match.profile.prints) {
    case 'setup':
      return EMPTY;
    case 'download':
      return partial('', [{ kind: 'download', text: command }]);
    case 'cwd':
      return { ...literal(scope.cwd), isPartial: scope.folder.isPartial === true };
    case 'temporary':
      return literal('/tmp/tmp.XXXXXXXXXX');
    case 'stdin': {
      const contents = argumentsWith(match, 'content');
      if (contents.length > 0) return join(contents, ' ');
      return isFilter && files.every(({ pipe }) => !pipe) ? stdin : partial('', inputs);
    }
    case 'lines': {
      // Lines of a file are still that file's text.
      const isFileText = inputs.length > 0 && inputs.every(({ kind }) => kind !== 'output');
      return { ...(isFileText ? partial('', inputs) : output), paths: isFilter ? stdin.paths : undefined };
    }
    case 'paths': {
      const roots = argumentsWith(match, 'read', 'path').map(({ text }) => text);
      const paths = roots.map((root) => (/\*|\w\.\w+$/.test(root) ? root : root + EVERYTHING));
      return { ...output, paths: paths.length > 0 ? paths : [`.${EVERYTHING}`] };
    }
    default:
      return output;
  }
}

/** The files that a program writes: those in its arguments, or else those that it names after its source. */
function outputFiles(match: MatchedProfile, values: Value[], files: ShellValue[]): ShellValue[] {
  const { profile } = match;
  const named = argumentsWith(match, 'write');
  const [into] = argumentsWith(match, 'into');
  if (!profile.saves || named.length > 0)
    return named.map((file) => (into && !/^[/~-]/.test(file.text) ? inFolder(into, file.text) : file));
  if (profile.saves === 'encrypted')
    return files.filter(({ text }) => text !== '-').map((file) => ({ ...file, text: `${file.text}.gpg` }));
  const folder = into ?? literal('.');
  if (profile.saves === 'archive') {
    // An archive usually holds one folder of its own name. The parent folder also holds other files.
    if (folder.text !== '.') return [folder];
    return [inFolder(folder, posix.basename(files[0]?.text ?? 'archive').replace(/(?:\.tar)?\.\w+$/, ''))];
  }
  const sources = values.filter(({ kind }) => kind === 'link' || kind === 'name');
  return sources.map(({ text }) => {
    const name = posix.basename(text.replace(/[?#].*/s, ''));
    return inFolder(folder, profile.saves === 'repository' ? name.replace(/\.git$/, '') : name);
  });
}
