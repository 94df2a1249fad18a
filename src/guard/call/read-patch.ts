import {
  contentValue,
  fileInput,
  newOperation,
  type Operation,
  pathTarget,
  type ReadContext,
} from './operation.ts';
import { resolvePath } from './resolve-path.ts';

interface FileChange {
  effect: 'write' | 'delete';
  added: string[];
  /** The file that it is a renamed or copied version of. */
  source?: string;
  /** A symbolic link, whose added line is the path that it points to. */
  isLink?: boolean;
}

const NO_FILE = '/dev/null';
const CODEX_HEADER = /^\s*\*\*\* (Add File|Update File|Delete File|Move to): *(\S.*)/s;
const GIT_HEADER = /^(---|\+\+\+|(?:rename|copy) (?:from|to)) (.+)/s;
const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const ESCAPES: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r' };

/** Git quotes an unusual name as C does, with its UTF-8 bytes in octal. Otherwise a tab ends the name. */
function unquote(name: string): string {
  const quoted = /^"(.*)"/s.exec(name)?.[1];
  if (quoted === undefined) return name.split('\t', 1)[0]?.trim() ?? '';
  return quoted.replace(/((?:\\[0-7]{3}){1,255})|\\(.)/gs, (_all, octal?: string, letter = '') => {
    if (!octal) return ESCAPES[letter] ?? letter;
    const bytes = octal.slice(1).split('\\');
    return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => Number.parseInt(byte, 8)));
  });
}

const withoutPrefix = (name: string): string => unquote(name).replace(/^[ab]\/+/, '');

/** The new name in `diff --git a/NAME b/NAME`, which is all that a binary or mode change gives. */
function nameInGitLine(line: string): string {
  const start = Math.max(line.lastIndexOf(' b/'), line.lastIndexOf(' "b/'));
  return withoutPrefix(line.slice((start < 0 ? line.lastIndexOf(' ') : start) + 1));
}

function changesIn(patch: string, cwd: string): Map<string, FileChange> {
  const changes = new Map<string, FileChange>();
  let file: FileChange | undefined;
  let oldName = NO_FILE;
  let linesToAdd = 0;

  const open = (name: string, effect: FileChange['effect']): FileChange => {
    const path = resolvePath(name, cwd);
    const change = changes.get(path) ?? { effect, added: [] };
    changes.set(path, change);
    change.effect = effect;
    return change;
  };
  const copyTo = (name: string): FileChange =>
    Object.assign(open(name, 'write'), { source: resolvePath(oldName, cwd) });

  const lines = patch.split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    const [, header, name = ''] = CODEX_HEADER.exec(line) ?? GIT_HEADER.exec(line) ?? [];
    const hunk = HUNK.exec(line);
    // An added line can look like a header. Counts can be wrong, so a header that a hunk follows always counts.
    const isNewName = header === '+++' && (linesToAdd <= 0 || HUNK.test(lines[index + 1] ?? ''));

    if (hunk) linesToAdd = Number(hunk[2] ?? 1);
    else if (line.startsWith('diff --git ')) [file, linesToAdd] = [open(nameInGitLine(line), 'write'), 0];
    else if (isNewName) {
      const isDeleted = unquote(name) === NO_FILE;
      // `patch` edits whichever of the two names exists.
      if (!isDeleted && oldName !== NO_FILE && !changes.has(resolvePath(oldName, cwd)))
        open(oldName, 'write');
      file = isDeleted ? open(oldName, 'delete') : open(withoutPrefix(name), 'write');
      oldName = NO_FILE;
    } else if (header === '---') oldName = withoutPrefix(name);
    else if (header === 'rename from' || header === 'copy from') oldName = unquote(name);
    else if (header === 'copy to') file = copyTo(unquote(name));
    else if (header === 'rename to' || header === 'Move to') {
      open(oldName, 'delete');
      file = copyTo(unquote(name));
    } else if (header?.endsWith('File')) {
      [oldName, linesToAdd] = [name, Number.POSITIVE_INFINITY];
      file = open(name, header === 'Delete File' ? 'delete' : 'write');
    } else if (file && line.startsWith('deleted file mode')) file.effect = 'delete';
    else if (file && /^(?:new (?:file )?mode|index \S+) 120000/.test(line)) file.isLink = true;
    else if (/^[+ ]/.test(line)) {
      if (line.startsWith('+')) file?.added.push(line.slice(1));
      linesToAdd--;
    }
  }
  return changes;
}

/** One operation for each file of a unified diff, a git diff or a Codex `*** Begin Patch` block. */
export function readPatch(patch: string, context: ReadContext): Operation[] {
  const operations = [...changesIn(patch, context.cwd)].map(([path, { effect, added, source, isLink }]) => {
    const values = [pathTarget(path)];
    if (effect === 'write' && added.length > 0) {
      const text = added.join('\n');
      // Later writes to a link change the file that it points to.
      if (isLink) values.push(pathTarget(resolvePath(text, `${path}/..`)));
      values.push(contentValue(text));
    }
    return newOperation(effect, 'patch', { values, inputs: source ? [fileInput(source)] : [] });
  });
  return operations.length > 0 ? operations : [newOperation('unreadable', 'patch')];
}
