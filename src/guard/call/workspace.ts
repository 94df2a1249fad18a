import { posix } from 'node:path';
import { matchesIn } from '../../util/index.ts';
import { isMoveSource, type KnownFile, type Operation, pathsOf } from './operation.ts';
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
  /** The current folder of a persistent shell, once it has changed folder. */
  cwd: string | undefined;
  /** The folder of every other tool, if the agent's client states it. */
  private statedCwd: string | undefined;
  /** The root, and its real path if a symbolic link leads to it. */
  private roots = ['.'];
  private readonly namedFolders = new Set<string>();
  private readonly files = new Map<string, KnownFile>();
  private readonly readFiles = new Set<string>();
  /** Scripts that were allowed to run and have not changed since. */
  private readonly allowedScripts = new Set<string>();
  /** Symbolic links that the session made, and where they lead. */
  private readonly links = new Map<string, string>();

  /** Where the session moved files to, and where they were. */
  readonly moves = new Map<string, string>();

  constructor(readonly realPath?: RealPath) {}

  setRoot(folder: string): void {
    this.root = resolvePath(folder, '.');
    this.roots = this.spellingsOf(this.root);
  }

  setCurrentFolder(folder: string): void {
    this.statedCwd = this.resolve(folder);
    this.cwd = this.statedCwd;
  }

  /** The folder from which a tool's relative paths start. */
  currentFolder(keepsFolder = false): string {
    return (keepsFolder ? this.cwd : undefined) ?? this.statedCwd ?? this.root;
  }

  /** Records the folders that a user message or the system prompt mentions. */
  noteFolders(text: string, mayStateRoot: boolean): void {
    const stated = mayStateRoot && this.root === '.' ? STATED_ROOT.exec(text)?.[1] : undefined;
    if (stated) this.setRoot(stated.replace(/[.:]$/, ''));
    for (const [written] of matchesIn(text, NAMED_PATH)) {
      const path = this.resolve(written.replace(/[.:!?]+$/, ''));
      const folder = /.\.\w{1,8}$/.test(posix.basename(path)) ? posix.dirname(path) : path;
      const lowerCase = folder.toLowerCase();
      if (!TOP_FOLDER.test(lowerCase) && !SYSTEM.test(lowerCase)) this.namedFolders.add(folder);
    }
  }

  /** Like `resolvePath`, but expands `~` when the root is inside a home folder. */
  resolve(path: string, cwd = this.root): string {
    const resolved = resolvePath(path, cwd);
    return resolved.startsWith('~') ? (HOME_OF.exec(this.root)?.[0] ?? '~') + resolved.slice(1) : resolved;
  }

  /**
   * The path, plus its target if it passes through a symbolic link. `newLinks` are links made earlier in the same
   * call.
   */
  spellingsOf(path: string, newLinks: ReadonlyMap<string, string> = NO_LINKS): string[] {
    const linkTarget = (candidate: string): string | undefined =>
      newLinks.get(candidate) ?? this.links.get(candidate);
    const link = this.links.size + newLinks.size > 0 ? ancestorsOf(path).find(linkTarget) : undefined;
    const linked = link === undefined ? path : posix.normalize(linkTarget(link) + path.slice(link.length));
    const real = this.realPath && linked.startsWith('/') ? resolvePath(this.realPath(linked), '.') : linked;
    return real === path ? [path] : [path, real];
  }

  isRoot(path: string): boolean {
    return this.roots.includes(path);
  }

  isInNamedFolder(path: string): boolean {
    return ancestorsOf(path).some((folder) => this.namedFolders.has(folder));
  }

  locationOf(path: string): PathLocation {
    const lowerCase = path.toLowerCase();
    const isSystem = SYSTEM.test(lowerCase);
    const root = this.roots.find((candidate) => isWithin(candidate, path));
    // Starting an agent in a home folder does not make the settings folders there part of its workspace.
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
    return this.readFiles.has(path) || this.files.has(path);
  }

  /** Records an operation's effects on files. Held operations count too, since a person may still approve them. */
  apply(operation: Operation, { isHeld, keepsFolder }: { isHeld: boolean; keepsFolder: boolean }): void {
    const { effect, name, values, inputs } = operation;
    const paths = pathsOf(operation);
    if (effect === 'read') for (const path of paths) this.readFiles.add(path);
    if (name === 'cd' && keepsFolder && !isHeld) this.cwd = paths[0];
    if (effect === 'run' && !isHeld) for (const { text } of inputs) this.allowedScripts.add(text);
    if (effect !== 'write' || isMoveSource(operation)) return;
    noteSource('ln', operation, this.links);
    noteSource('mv', operation, this.moves);
    const sources = inputs.flatMap(({ kind, text }) => (kind === 'file' && this.fileAt(text)) || []);
    const written = values.filter(({ role }) => role === 'content').map(({ text }) => text);
    for (const path of paths) {
      // A write may append or fail, so earlier content is kept until the file has been allowed to run.
      const before = this.allowedScripts.delete(path) ? undefined : this.files.get(path);
      const contents = [before?.content ?? [], written, sources.map((file) => file.content)].flat();
      const allInputs = [before?.inputs ?? [], inputs, ...sources.map((file) => file.inputs)].flat();
      this.files.set(path, {
        content: contents.join('\n').slice(-MAX_FILE_LENGTH),
        inputs: [...new Map(allInputs.map((input) => [input.kind + input.text, input])).values()],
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

/** For an `ln` or `mv` operation, records the new path and its source in `sources`. */
export function noteSource(
  program: 'ln' | 'mv',
  { name, values, inputs }: Operation,
  sources: Map<string, string>,
): void {
  const made = values.find(({ kind }) => kind === 'path');
  const source = inputs.findLast(({ kind }) => kind === 'file');
  if (name === program && made && source) sources.set(made.text, source.text);
}
