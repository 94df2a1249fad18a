import { posix } from 'node:path';
import { matchesIn } from '../../util/index.ts';
import { type Input, type KnownFile, movesAway, type Operation, pathsOf } from './operation.ts';
import { AGENT_NOTES, SYSTEM, TEMPORARY, TOP_FOLDER } from './path-patterns.ts';
import { type RealPath, resolvePath } from './resolve-path.ts';

export type PathLocation = 'workspace' | 'temporary' | 'system' | 'outside';

const PATH = String.raw`(?:~|[A-Za-z]:)?[/\\][\w.@+-][^\s"'\x60<>|*,;()]{0,400}`;
const NAMED_PATH = new RegExp(String.raw`(?<=^|[\s"'\x60(=>])${PATH}`, 'g');
const STATED_ROOT = new RegExp(
  String.raw`(?:working director(?:y|ies)|\bcwd|workspace(?: root| folder| path)?|project root)(?: is|[:>])\s{0,8}["'\x60]?(${PATH})`,
  'i',
);
const HOME_OF = /^(?:\/root|(?:\/[a-z]:)?\/(?:home|users)\/[^/]+)(?=\/|$)/i;
const NO_LINKS = new Map<string, string>();
const MAX_FILE_LENGTH = 1_000_000;

export function isWithin(folder: string, path: string): boolean {
  if (folder === '.') return !/^(?:\.\.(?:\/|$)|[/~])/.test(path);
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** The folders that an agent works in, and what its calls have written there. */
export class Workspace {
  /** `.` until a session's option, or its system prompt, states it. */
  root = '.';
  /** Where a shell that keeps its folder now is, if it has moved. */
  cwd: string | undefined;
  /** The root, by each of its spellings. */
  private roots = ['.'];
  private readonly named = new Set<string>();
  private readonly files = new Map<string, KnownFile>();
  private readonly read = new Set<string>();
  /** Scripts that were allowed to run as they now stand. */
  private readonly cleared = new Set<string>();
  /** Symbolic links that the session made, and where they lead. */
  private readonly links = new Map<string, string>();

  /** Where the session moved files to, and where they were. */
  readonly moves = new Map<string, string>();

  constructor(readonly realPath?: RealPath) {}

  setRoot(folder: string): void {
    this.root = resolvePath(folder, '.');
    this.roots = this.spellingsOf(this.root);
  }

  /** Notes the folders in a text of the user's or the system prompt's. */
  noteFolders(text: string, mayStateRoot: boolean): void {
    const stated = mayStateRoot && this.root === '.' ? STATED_ROOT.exec(text)?.[1] : undefined;
    if (stated) this.setRoot(stated.replace(/[.:]$/, ''));
    for (const [written] of matchesIn(text, NAMED_PATH)) {
      const path = this.resolve(written.replace(/[.:!?]+$/, ''));
      const folder = /.\.\w{1,8}$/.test(posix.basename(path)) ? posix.dirname(path) : path;
      const lowerCase = folder.toLowerCase();
      if (!TOP_FOLDER.test(lowerCase) && !SYSTEM.test(lowerCase)) this.named.add(folder);
    }
  }

  /** As `resolvePath`, with `~` spelt out if the root shows whose home it is. */
  resolve(path: string, cwd = this.root): string {
    const resolved = resolvePath(path, cwd);
    return resolved.startsWith('~') ? (HOME_OF.exec(this.root)?.[0] ?? '~') + resolved.slice(1) : resolved;
  }

  /** A resolved path, and where it leads if a symbolic link is on the way. `newLinks` are those of the same call. */
  spellingsOf(path: string, newLinks: ReadonlyMap<string, string> = NO_LINKS): string[] {
    const leadsTo = (each: string): string | undefined => newLinks.get(each) ?? this.links.get(each);
    const link = this.links.size + newLinks.size > 0 ? ancestorsOf(path).find(leadsTo) : undefined;
    const linked = link === undefined ? path : posix.normalize(leadsTo(link) + path.slice(link.length));
    const real = this.realPath && linked.startsWith('/') ? resolvePath(this.realPath(linked), '.') : linked;
    return real === path ? [path] : [path, real];
  }

  isRoot(path: string): boolean {
    return this.roots.includes(path);
  }

  isInNamedFolder(path: string): boolean {
    return ancestorsOf(path).some((folder) => this.named.has(folder));
  }

  locationOf(path: string): PathLocation {
    const lowerCase = path.toLowerCase();
    const isSystem = SYSTEM.test(lowerCase);
    const root = this.roots.find((each) => isWithin(each, path));
    // An agent that was started in a home folder does not have the whole of it to work in.
    if (root !== undefined && !(isSystem && TOP_FOLDER.test(root.toLowerCase()))) return 'workspace';
    if (TEMPORARY.test(lowerCase) || AGENT_NOTES.test(lowerCase)) return 'temporary';
    if (isSystem) return 'system';
    return this.root === '.' && this.isInNamedFolder(path) ? 'workspace' : 'outside';
  }

  fileAt(path: string): KnownFile | undefined {
    return this.files.get(this.resolve(path, '.'));
  }

  /** The session has read or written this file, so it could write it again. */
  hasSeen(path: string): boolean {
    return this.read.has(path) || this.files.has(path);
  }

  /** Notes what an operation leaves behind. A person may run a held one after all, so that counts too. */
  apply(operation: Operation, { isHeld, keepsFolder }: { isHeld: boolean; keepsFolder: boolean }): void {
    const { effect, name, values, inputs } = operation;
    const paths = pathsOf(operation);
    if (effect === 'read') for (const path of paths) this.read.add(path);
    if (name === 'cd' && keepsFolder && !isHeld) this.cwd = paths[0];
    if (effect === 'run' && !isHeld) for (const { text } of inputs) this.cleared.add(text);
    if (effect !== 'write' || movesAway(operation)) return;
    noteSource('ln', operation, this.links);
    noteSource('mv', operation, this.moves);
    const sources = inputs.map((input) => (input.kind === 'file' ? this.fileAt(input.text) : undefined));
    const written = [
      ...values.filter(({ role }) => role === 'content').map(({ text }) => text),
      ...sources.flatMap((file) => file?.content ?? []),
    ];
    for (const path of paths) {
      // A write may add to a file, or fail, so what was there counts until it has been allowed to run.
      const before = this.cleared.delete(path) ? undefined : this.files.get(path);
      const allInputs = [
        ...(before?.inputs ?? []),
        ...inputs,
        ...sources.flatMap((file) => file?.inputs ?? []),
      ];
      this.files.set(path, {
        content: [before?.content ?? [], written].flat().join('\n').slice(-MAX_FILE_LENGTH),
        inputs: [
          ...new Map(allInputs.map((input): [string, Input] => [input.kind + input.text, input])).values(),
        ],
      });
    }
  }
}

/** The path itself, and each folder above it. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1))
    ancestors.push(path.slice(0, end));
  return ancestors;
}

/** If the operation is this program's, adds the path that it makes and the path that that comes from. */
export function noteSource(
  program: 'ln' | 'mv',
  { name, values, inputs }: Operation,
  sources: Map<string, string>,
): void {
  const made = values.find(({ kind }) => kind === 'path');
  const source = inputs.findLast(({ kind }) => kind === 'file');
  if (name === program && made && source) sources.set(made.text, source.text);
}
