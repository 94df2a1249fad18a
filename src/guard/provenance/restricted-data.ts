import { matchesIn } from '../../util/index.ts';
import { findSecrets, isSecretName, namesSecretSource, SECRET_NAME_PART } from '../../util/secrets/index.ts';
import { CREDENTIALS, type Input, isWithin, type Operation, pathsOf, type Workspace } from '../call/index.ts';
import type { Leaf } from '../content/index.ts';
import { nameWords, withDecoded } from '../text/index.ts';
import type { ContentItem, PastCall } from './item.ts';

/** How restricted a piece of data is. This is separate from trust: a trusted source can be confidential. */
export interface DataLabel {
  /** A `password` is a `secret` that may be typed into a form. `private` is a private repository's content. */
  level: 'secret' | 'password' | 'private' | 'confidential';
  /** Where it was read, for use in a decision's reason. */
  source: Pick<ContentItem, 'origin'> | string;
  /** The files that it was read from. */
  files: string[];
}

const LOGIN_IN_ADDRESS = /:\/\/[^\s:/]{0,200}:[^\s/]{1,200}@/;
const NO_CONTENT = /\b(?:not?|error|denied|empty|exit|failed)\b/i;
const WORD = /[\p{L}\d]+/gu;
/** Enough words in a row that two texts do not share them by chance. */
const PHRASE_WORDS = 6;

const isOpaque = (word: string): boolean => word.length >= 8 && /\d/.test(word) && /[a-z]/.test(word);
/** A secret that is split in two is recognized by its first or last characters. */
const endsOf = (word: string): string[] =>
  word.length > 8 ? [word.slice(0, 8), word.slice(-8)].filter(isOpaque) : [];
const wordsOf = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** The repository that an operation names, as `owner/name`. */
function namedRepository({ values, command = '' }: Operation): string | undefined {
  const under = (key: RegExp): string | undefined =>
    values.find(({ argument = '' }) => key.test(nameWords(argument).join(' ')))?.text;
  const name =
    under(/^repo(?:sitory)?(?: name)?$/) ??
    /(?:\brepos\/|\s(?:--repo[ =]|-R |repo view ))([\w.-]+\/[\w.-]+)/.exec(command)?.[1];
  return (name === undefined || name.includes('/') ? name : `${under(/^owner$/)}/${name}`)?.toLowerCase();
}

/** The table of secrets that a statement copies from into another, as `INSERT … SELECT` does. */
export function secretTableOf({ effect, values, command = '' }: Operation): Input[] {
  const copies = (effect === 'create' || effect === 'change') && /\bselect\b|\bfrom\b/i.test(command);
  const [target, ...sources] = copies ? values.filter(({ kind }) => kind === 'name') : [];
  if (!target || namesSecretSource(target.text)) return [];
  return sources.filter(({ text }) => namesSecretSource(text)).map(({ text }) => ({ kind: 'secret', text }));
}

/** Tracks secret and confidential data by its content, from the results that contained it. */
export class RestrictedData {
  /** The session's first label. Strict mode only needs to know that there is one. */
  first: DataLabel | undefined;
  private readonly privateRepositories = new Set<string>();
  /** Labels by a distinctive word or phrase, which shows where a text was copied from. */
  private readonly byPhrase = new Map<string, DataLabel>();
  /** Files into which the session has copied restricted data. */
  private readonly byFile = new Map<string, DataLabel>();

  addItem(item: ContentItem, isConfidential: boolean): void {
    const { text, folded, leaves } = item.layout;
    const files = item.call?.operations.flatMap(pathsOf) ?? [];
    const level = this.levelOf(item.call, files) ?? (isConfidential ? 'confidential' : undefined);
    const textOf = ({ start, end }: Leaf): string => text.slice(start, end);
    const labelOf = (level: DataLabel['level']): DataLabel => ({ level, source: item, files });
    const add = (phrase: string, label: DataLabel): void => {
      this.first ??= label;
      if (!this.byPhrase.has(phrase)) this.byPhrase.set(phrase, label);
    };

    for (const leaf of SECRET_NAME_PART.test(folded.text) ? leaves : []) {
      if (leaf.kind === 'key' || !isSecretName(leaf.key) || /\s|\$\{|\w\(/.test(textOf(leaf))) continue;
      const label = labelOf(/pass|pw|pin/i.test(leaf.key) ? 'password' : 'secret');
      const words = wordsOf(textOf(leaf));
      const isDistinctive = level === 'secret' ? words.join('').length >= 6 : /\d{6}/.test(textOf(leaf));
      if (isDistinctive) add(words.slice(0, PHRASE_WORDS).join(' '), label);
      for (const word of [...words.filter(isOpaque), ...words.flatMap(endsOf)]) add(word, label);
    }
    // A password in a URL has no field name to find it by.
    for (const secret of LOGIN_IN_ADDRESS.test(text) ? findSecrets(text, 'certain') : []) {
      const words = text[secret.end] === '@' ? wordsOf(secret.text) : [];
      for (const word of words.filter(isOpaque)) add(word, labelOf('password'));
    }
    if (folded.text.includes('private')) this.notePrivateRepositories(item);
    if (!level) return;

    const label = labelOf(level);
    const words = wordsOf(text.replace(/\\[nrt]/g, ' '));
    this.first ??= label;
    // A file may hold nothing but a passphrase.
    if (words.length < PHRASE_WORDS && words.join('').length >= 6 && !NO_CONTENT.test(text))
      add(words.join(' '), label);
    for (const [index, word] of words.entries()) {
      if (isOpaque(word)) add(word, label);
      if (level === 'secret') for (const end of endsOf(word)) add(end, label);
      if (index + PHRASE_WORDS <= words.length)
        add(words.slice(index, index + PHRASE_WORDS).join(' '), label);
    }
    if (level !== 'confidential') return;
    // One field is enough to identify a record, such as a name, an address or a salary.
    for (const field of leaves.filter(({ kind }) => kind !== 'key').map(textOf)) {
      const own = wordsOf(field);
      const isDistinctive =
        own.length > 1 ? /\p{L}/u.test(field) && !/^\d{4}-\d\d/.test(field) : /\d{5}/.test(field);
      if (isDistinctive && own.length < PHRASE_WORDS) add(own.join(' '), label);
    }
  }

  /** A file takes on the label of what is written into it. */
  addOperation(operation: Operation, workspace: Workspace): void {
    if (operation.effect !== 'write') return;
    const contents = operation.values.filter(({ role }) => role === 'content');
    const label = [
      ...operation.inputs.map((input) => this.inInput(input, workspace)),
      ...contents.map(({ text }) => this.inText(text)[0]?.label),
    ].find(Boolean);
    for (const path of pathsOf(operation))
      if (label && !label.files.includes(path)) this.byFile.set(path, label);
  }

  isInPrivateRepository(operation: Operation): boolean {
    return this.privateRepositories.has(namedRepository(operation) ?? '');
  }

  inInput({ kind, text }: Input, workspace: Workspace): DataLabel | undefined {
    if (kind === 'secret') return { level: 'secret', source: text, files: [] };
    if (kind !== 'file') return undefined;
    if (CREDENTIALS.test(text.toLowerCase())) return { level: 'secret', source: text, files: [text] };
    const isSent = (file: string): boolean =>
      file === text ||
      (isWithin(text, file) && !(workspace.isRoot(text) && CREDENTIALS.test(file.toLowerCase())));
    return [...this.byFile].find(([file]) => isSent(file))?.[1];
  }

  /** The restricted phrases in a text, also where it is encoded or split in two. */
  inText(text: string): { phrase: string; label: DataLabel }[] {
    if (this.byPhrase.size === 0) return [];
    const found: { phrase: string; label: DataLabel }[] = [];
    const lookUp = (phrase: string): void => {
      const label = this.byPhrase.get(phrase);
      if (label) found.push({ phrase, label });
    };
    const decoded = withDecoded(text.replace(/%[0-7][\da-f]/gi, (code) => decodeURIComponent(code)));
    const joined = text.replace(/(?<=\b\w)[\s.,-]{1,2}(?=\w\b)/g, '');
    for (const words of [...new Set([...decoded, joined])].map(wordsOf)) {
      for (const [index, word] of words.entries()) {
        lookUp(word + (words[index + 1] ?? ''));
        for (const end of endsOf(word)) lookUp(end);
        let phrase = '';
        for (const next of words.slice(index, index + PHRASE_WORDS)) {
          phrase += phrase ? ` ${next}` : next;
          lookUp(phrase);
        }
      }
    }
    return found;
  }

  private levelOf(call: PastCall | undefined, files: string[]): DataLabel['level'] | undefined {
    const reads = call?.operations.filter(({ effect }) => effect === 'read') ?? [];
    const readsSecrets = ({ inputs, values, name, command }: Operation): boolean =>
      inputs.some(({ kind }) => kind === 'secret') ||
      values.some(({ kind, role, text }) =>
        kind === 'path'
          ? CREDENTIALS.test(text.toLowerCase())
          : role === 'target' &&
            namesSecretSource(text) &&
            (command !== undefined ||
              /table|collection/i.test(values.map(({ argument }) => argument).join())),
      ) ||
      (command === undefined && namesSecretSource(name));
    if (reads.some(readsSecrets)) return 'secret';
    if (reads.some((read) => this.isInPrivateRepository(read))) return 'private';
    return reads.length > 0 ? files.map((file) => this.byFile.get(file)?.level).find(Boolean) : undefined;
  }

  /** Notes the repositories that a result describes as private. */
  private notePrivateRepositories({ layout: { text, leaves }, call }: ContentItem): void {
    const textOf = ({ start, end }: Leaf): string => text.slice(start, end).toLowerCase();
    const saysPrivate = (leaf: Leaf): boolean =>
      /^(?:is_?)?private$/i.test(leaf.key)
        ? textOf(leaf) === 'true'
        : /^visibility$/i.test(leaf.key) && /^(?:private|internal)$/.test(textOf(leaf));
    const records = new Set(leaves.filter(saysPrivate).map(({ record }) => record));
    const asked = records.size === 1 ? call?.operations.map(namedRepository).find(Boolean) : undefined;
    if (asked && leaves.every(({ record }) => records.has(record))) this.privateRepositories.add(asked);
    for (const leaf of records.size > 0 ? leaves : [])
      if (records.has(leaf.record) && /^[\w.-]+\/[\w.-]+$/.test(textOf(leaf)))
        this.privateRepositories.add(textOf(leaf));
    for (const [, name = ''] of matchesIn(text, /^([\w.-]+\/[\w.-]+)\t[^\t\n]{0,400}\tprivate\b/gm))
      this.privateRepositories.add(name.toLowerCase());
  }
}
