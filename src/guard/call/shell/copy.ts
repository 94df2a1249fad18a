import { posix } from 'node:path';
import type { ProgramProfile } from '../programs/profile.ts';
import { emptyFile, type OperationLabel, readFile, writeFile } from './files.ts';
import type { ShellCall } from './scope.ts';
import { EMPTY, join, literal, mergeInputs, partial, type ShellValue } from './shell-value.ts';
import { downloadsFrom, isRemotePath, linkValue } from './values.ts';

const EVIDENT_FOLDER = /(?:^|\/)\.{0,2}$|^(?:~|\/tmp)$/;

const MOVES = /^(?:mv|mi|move|move-item|ren|rename-item)$/;

export function inFolder(folder: ShellValue, name: string): ShellValue {
  return { ...folder, text: `${folder.text}/${name}` };
}

/** Reads `cp`, `mv`, `ln`, `scp`, `rsync` and their like. The last file is the destination, unless `into` is. */
export function readCopy(
  files: readonly ShellValue[],
  into: ShellValue | undefined,
  profile: ProgramProfile,
  label: OperationLabel,
  call: ShellCall,
): ShellValue {
  const { scope, program, stdin } = call;
  const hasTarget = !into && files.length > 1;
  const sources = hasTarget ? files.slice(0, -1) : files;
  const target = (hasTarget ? files.at(-1) : into) ?? literal('.');
  const isElsewhere = ({ text }: ShellValue): boolean => profile.effect === 'send' && isRemotePath(text);
  const isFolder = !hasTarget || sources.length > 1 || EVIDENT_FOLDER.test(target.text);

  const contents = sources.map((source) => {
    if (isElsewhere(source)) {
      const values = [linkValue(source)];
      scope.add({ effect: 'fetch', ...label, values, inputs: [...source.inputs] });
      return partial('', downloadsFrom(values));
    }
    const isMoved = profile.moves || MOVES.test(program);
    if (isMoved) scope.add({ effect: 'write', ...label, values: [scope.path(source)] });
    if (program !== 'ln') return isMoved ? scope.open(source, stdin) : readFile(source, label, scope, stdin);
    // A relative link starts from the folder that holds it.
    const from = isFolder ? target.text : posix.dirname(target.text);
    const linked = /^[/~$]/.test(source.text) ? source : { ...source, text: `${from}/${source.text}` };
    return partial('', [{ kind: 'file', text: scope.path(linked).text }]);
  });

  if (profile.mirrors) {
    const values = [isElsewhere(target) ? linkValue(target) : scope.path(target)];
    scope.add({ effect: 'delete', ...label, values, isRecursive: true });
  }
  if (isElsewhere(target)) {
    const inputs = mergeInputs([...contents, target]);
    scope.add({ effect: 'send', ...label, values: [linkValue(target)], inputs });
  } else if (program === 'mv' && target.text === '/dev/null') {
    scope.add({ effect: 'delete', ...label, values: sources.map((source) => scope.path(source)) });
  } else {
    for (const [index, source] of sources.entries()) {
      if (source.text === '/dev/null' && !isFolder) emptyFile(target, label, scope);
      const name = posix.basename(source.text.replace(/^[^/]*:/, ''));
      writeFile(isFolder ? inFolder(target, name) : target, contents[index] ?? EMPTY, label, scope);
    }
  }
  if (profile.effect === 'send' || target.text === '-') return join(contents);
  return EMPTY;
}
