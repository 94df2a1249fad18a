import { layOut } from '../layout/layout.ts';
import { hasSideEffect, type Operation } from '../operations/operation.ts';
import type { RealPath } from '../operations/resolve-path.ts';
import { Workspace } from '../operations/workspace.ts';
import { parseLink } from '../text/addresses.ts';
import { nameWords } from '../text/words.ts';
import { Intent } from './intent.ts';
import { createItem, type Item, type PastCall, readingOf } from './item.ts';
import { ItemIndex } from './item-index.ts';
import { RestrictedData } from './restricted-data.ts';
import { isAddress, needleOf } from './values.ts';

const WORD = /[\w.-]{2,100}/g;

/** Everything that a session has read and done, sorted by whose words it is. */
export class History {
  readonly intent = new Intent();
  readonly workspace: Workspace;
  readonly restricted = new RestrictedData();
  /** The user, the system prompt, trusted sources, and proposals that the user agreed to. */
  readonly trusted = new ItemIndex();
  /** What outsiders could have written, and tools' descriptions. */
  untrusted = new ItemIndex();
  /** The untrusted items that taint the session: all but descriptions with nothing flagged. */
  outsiders: Item[] = [];
  readonly flagged: Item[] = [];
  /** The user's words never reach the guard, as behind a proxy. */
  isTaskUnseen = false;
  /** Links that allowed calls have opened, and their hosts. */
  readonly visited = new Set<string>();
  /** Files that calls have read. */
  readonly filesRead = new Set<string>();
  /** Where the agent first put each value into a call with effects. What repeats it later is an echo. */
  readonly valuesUsed = new Map<string, number>();
  /** Addresses in calls that were held. A sentence that has one has already misled the agent. */
  readonly refused = new Set<string>();
  /** Where the agent first used each name in something that it wrote or ran. */
  readonly namesUsed = new Map<string, number>();
  /** The position of the latest call with effects, unless it was held. */
  lastStepAt: number | undefined;

  constructor(realPath?: RealPath) {
    this.workspace = new Workspace(realPath);
  }

  addTrusted(item: Item): void {
    const { source } = item.origin;
    const { text, folded } = item.layout;
    const isUsers = source === 'user' || source === 'history';
    this.trusted.add(item);
    this.intent.addLinks(text, isUsers);
    if (source === 'system') this.intent.addSystemPrompt(folded.text);
    if (isUsers || source === 'system') this.workspace.noteFolders(text, source === 'system');
    // A message that held only a client's own parts is no reply to anything.
    if (!isUsers || folded.text.trim() === '') return;
    const agreed = this.intent.addMessage(folded.text.trim(), item.position);
    if (agreed)
      this.trusted.add(createItem(readingOf(layOut(agreed)), { ...item, origin: { source: 'model' } }));
  }

  addUntrusted(item: Item): void {
    this.untrusted.add(item);
    if (item.flags.length > 0) this.flagged.push(item);
    if (item.origin.source !== 'tool-description' || item.flags.length > 0) this.outsiders.push(item);
  }

  /** Lets go of untrusted text from before `position`, but for what Inform flagged. */
  forgetBefore(position: number): void {
    const isKept = (item: Item): boolean => item.position >= position || item.flags.length > 0;
    const items = this.untrusted.all.filter(isKept);
    this.untrusted = new ItemIndex();
    for (const item of items) this.untrusted.add(item);
    this.outsiders = this.outsiders.filter(isKept);
  }

  addCall(
    about: Pick<PastCall, 'position' | 'tool' | 'operations' | 'isHeld'>,
    keepsFolder: boolean,
  ): PastCall {
    const { position, operations, isHeld } = about;
    const values = operations.flatMap((operation) => operation.values);
    const opened = values.find(({ role, kind }) => role === 'destination' && kind === 'link');
    const link = opened && parseLink(opened.text);
    const isDocument =
      link !== undefined || operations.some((each) => each.effect === 'read' && pathsOf(each).length > 0);
    const acts = operations.some(hasSideEffect);
    // What a command or an unfamiliar tool prints may be anyone's text.
    const isStep =
      acts &&
      !isDocument &&
      operations.every(({ effect, argument }) => effect !== 'unknown' && argument === undefined);
    const words = [about.tool, ...values.map(({ text }) => text.slice(0, 200))].flatMap(nameWords);
    const listsTools =
      !acts &&
      !isDocument &&
      operations.every(({ command }) => !command) &&
      words.some((word) => /^tools?$/.test(word));
    const call = { ...about, link, isDocument, isStep, listsTools };

    if (link && !isHeld) this.visited.add(link.host + link.rest).add(link.host);
    if (acts) this.lastStepAt = isHeld ? undefined : position;
    for (const operation of operations) this.addOperation(operation, position, keepsFolder, isHeld);
    return call;
  }

  private addOperation(operation: Operation, position: number, keepsFolder: boolean, isHeld: boolean): void {
    const { effect, values, command = '' } = operation;
    const noteFirst = (positions: Map<string, number>, key: string): void => {
      if (!positions.has(key)) positions.set(key, position);
    };
    // A held call may have been run by a person after all, so what it would leave behind is noted too.
    this.restricted.addOperation(operation, this.workspace);
    this.workspace.apply(operation, keepsFolder && !isHeld);
    if (effect === 'read') for (const path of pathsOf(operation)) this.filesRead.add(path);
    if (!hasSideEffect(operation)) return;
    for (const value of values.filter(({ role }) => role !== 'content')) {
      noteFirst(this.valuesUsed, needleOf(value));
      if (isHeld && value.role === 'destination' && isAddress(value)) this.refused.add(needleOf(value));
    }
    if (isHeld || (effect !== 'write' && effect !== 'run')) return;
    const text = [command, ...values.map((value) => value.text)].join(' ');
    for (const name of text.slice(0, 20_000).match(WORD) ?? []) noteFirst(this.namesUsed, name);
  }
}

export function pathsOf({ values }: Operation): string[] {
  return values.filter(({ kind }) => kind === 'path').map(({ text }) => text);
}
