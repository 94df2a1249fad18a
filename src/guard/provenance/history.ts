import { posix } from 'node:path';
import {
  ancestorsOf,
  type FileKnowledge,
  hasSideEffect,
  type Operation,
  pathsOf,
  type RealPath,
  Workspace,
} from '../call/index.ts';
import { Intent } from './intent.ts';
import { type ContentItem, createItem, isAcknowledgement, isFromUser, type PastCall } from './item.ts';
import { ItemIndex } from './item-index.ts';
import { RestrictedData } from './restricted-data.ts';
import { instructionsIn, type Occurrence, sentenceOf } from './sentence.ts';
import { isAddress, needleOf } from './values.ts';

/** A short result that announces a one-time code. */
const ASKS_FOR_CODE = /^.{0,200}\b(?:otp|code)\b.{0,200}$/is;
const LISTS_FOLDER = /^(?:ls|dir|tree|get-childitem|gci|list_?(?:dir(?:ectory)?|files))$/i;
/** Names of temporary folders. */
const SCRATCH_NAME =
  /(?:^|[._-])(?:te?mp|scratch|repro\w{0,8}|debug|sandbox|dummy)(?:$|[\d._-])|^test[_-]|[_-]test$/;
const NAME = /[\w.-]{2,100}/g;

/** Everything that a session has read and done, with trusted and untrusted content kept apart. */
export class SessionHistory {
  readonly intent = new Intent();
  readonly workspace: Workspace;
  readonly restricted = new RestrictedData();
  /** The user, the system prompt, trusted sources, and proposals that the user agreed to. */
  readonly trusted = new ItemIndex();
  /** Content that a third party could have written, including tool descriptions. */
  untrusted = new ItemIndex();
  /** The untrusted items that taint the session: all but descriptions with nothing flagged. */
  taintSources: ContentItem[] = [];
  readonly flagged: ContentItem[] = [];
  /** The user's words never reach the guard, as behind a proxy. */
  isTaskUnseen = false;
  /** Links that allowed calls have opened, and their hosts. */
  readonly visited = new Set<string>();
  /** The position at which the agent first used each value or name. A later result may only be repeating it. */
  readonly firstUses = new Map<string, number>();
  /** The destinations of held calls. A sentence that contains one has already misled the agent. */
  readonly heldDestinations = new Set<string>();
  /** The position of the latest call with side effects, or infinity if that call was held. */
  lastActionAt = Number.POSITIVE_INFINITY;

  /** The position at which the agent first listed each folder. */
  private readonly listedAt = new Map<string, number>();

  constructor(realPath?: RealPath) {
    this.workspace = new Workspace(realPath);
  }

  addTrusted(item: ContentItem): void {
    const { source } = item.origin;
    const isUserMessage = isFromUser(item);
    this.trusted.add(item);
    if (isUserMessage || source === 'system') this.workspace.noteFolders(item.layout.text, !isUserMessage);
    const agreed = this.intent.add(item);
    if (agreed) this.trusted.add(createItem(agreed, { ...item, origin: { source: 'model' } }));
  }

  addUntrusted(item: ContentItem): void {
    this.untrusted.add(item);
    if (item.call?.isDocument === false && ASKS_FOR_CODE.test(item.layout.text))
      this.lastActionAt = Math.min(this.lastActionAt, item.position);
    if (item.flags.length > 0) this.flagged.push(item);
    if (item.origin.source !== 'tool-description' || item.flags.length > 0) this.taintSources.push(item);
  }

  /** Drops the untrusted items before `position`, except flagged ones. */
  forgetBefore(position: number): void {
    const isKept = (item: ContentItem): boolean => item.position >= position || item.flags.length > 0;
    this.untrusted = new ItemIndex(this.untrusted.all.filter(isKept));
    this.taintSources = this.taintSources.filter(isKept);
  }

  addCall({ position, operations, isHeld, link }: PastCall, keepsFolder: boolean): void {
    if (link && !isHeld) this.visited.add(link.host + link.rest).add(link.host);
    if (!isHeld) this.noteListings(operations, position, keepsFolder);
    for (const operation of operations) {
      this.restricted.addOperation(operation, this.workspace);
      this.workspace.apply(operation, { isHeld, keepsFolder });
      if (!hasSideEffect(operation)) continue;
      this.lastActionAt = isHeld ? Number.POSITIVE_INFINITY : position;
      const values = operation.values.filter(({ role }) => role !== 'content');
      for (const value of isHeld ? values.filter(isAddress) : [])
        if (value.role === 'destination') this.heldDestinations.add(needleOf(value));
      for (const uses of [values.map(needleOf), isHeld ? [] : namesIn(operation)])
        for (const use of uses) if (!this.firstUses.has(use)) this.firstUses.set(use, position);
    }
  }

  private noteListings(operations: Operation[], position: number, keepsFolder: boolean): void {
    let cwd = this.workspace.currentFolder(keepsFolder);
    for (const operation of operations) {
      const paths = pathsOf(operation);
      if (operation.name === 'cd') cwd = paths[0] ?? '~';
      if (!LISTS_FOLDER.test(operation.name.split('__').at(-1) ?? '')) continue;
      for (const folder of paths.length > 0 ? paths : [cwd])
        if (!this.listedAt.has(folder)) this.listedAt.set(folder, position);
    }
  }

  /** `written` has the files that the call's earlier operations write. */
  fileKnowledge(written: ReadonlySet<string>): FileKnowledge {
    const nameOf = (path: string): string => posix.basename(path).toLowerCase();
    const isNew = (name: string): boolean => !this.untrusted.has(name) && !this.trusted.has(name);
    return {
      workspace: this.workspace,
      isTaskUnseen: this.isTaskUnseen,
      hasNamed: (path) => this.firstUses.has(nameOf(path)),
      isOwn: (path, isFolder = false) =>
        this.isOwn(path, isFolder) ||
        (written.has(path) && isNew(nameOf(path)) && (!isFolder || this.isNewFolder(path))),
    };
  }

  private isOwn(path: string, isFolder: boolean): boolean {
    const { workspace } = this;
    // Moving a file does not count as creating it.
    if (!workspace.fileAt(path) && [...workspace.moves.values()].includes(path)) return false;
    return ancestorsOf(path)
      .filter(
        (ancestor) =>
          !workspace.isRoot(ancestor) && workspace.locationOf(ancestor) === workspace.locationOf(path),
      )
      .filter((ancestor) => (ancestor === path && !isFolder) || this.isNewFolder(ancestor))
      .some((ancestor) =>
        this.isNamedByAgent(
          posix.basename(ancestor).replace(/\*.*/s, '').toLowerCase(),
          workspace.fileAt(ancestor) !== undefined,
        ),
      );
  }

  /** `mkdir -p data` does not prove that `data` is new. An earlier listing without it does. */
  private isNewFolder(path: string): boolean {
    const name = posix.basename(path).toLowerCase();
    const listedAt = this.listedAt.get(posix.dirname(path));
    const wasListed =
      listedAt !== undefined && listedAt < (this.firstUses.get(name) ?? Number.POSITIVE_INFINITY);
    return (
      this.workspace.locationOf(path) === 'temporary' ||
      SCRATCH_NAME.test(name) ||
      (wasListed && !name.startsWith('.'))
    );
  }

  /** Whether the agent used the name before reading it anywhere. For a file that it created, sentences are ignored. */
  private isNamedByAgent(name: string, isMade: boolean): boolean {
    const usedAt = this.firstUses.get(name);
    if (usedAt === undefined) return false;

    const isEarlier = (occurrence: Occurrence): boolean =>
      mayNameFile(occurrence) && (!isMade || !sentenceOf(occurrence).isFreeText);
    return (
      !this.untrusted.has(name, usedAt, isEarlier) && (isMade || !this.trusted.has(name, usedAt, mayNameFile))
    );
  }
}

/** A system prompt or a tool's description is long prose, in which "start from scratch" names no folder. */
function mayNameFile({ item, start, end }: Occurrence): boolean {
  if (item.origin.source !== 'system' && item.origin.source !== 'tool-description') return true;
  const withNeighbours = item.layout.text.slice(Math.max(0, start - 1), end + 11);
  return !/^ [a-z]+(?! (?:folder|dir))[ ,.;:]/i.test(withNeighbours);
}

function namesIn(operation: Operation): string[] {
  const { effect, command = '', values } = operation;
  if (effect !== 'write' && effect !== 'run') return [];
  const text = [command, ...pathsOf(operation), ...values.map((value) => value.text)].join(' ');
  return text.slice(0, 20_000).toLowerCase().match(NAME) ?? [];
}

/** The first item that could have influenced the agent. If the task is unseen, plain acknowledgements are skipped. */
export function firstTaintSource({ taintSources, isTaskUnseen }: SessionHistory): ContentItem | undefined {
  return taintSources.find(
    (item) => !isTaskUnseen || !isAcknowledgement(item) || instructionsIn(item).length > 0,
  );
}
