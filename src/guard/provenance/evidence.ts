import { abbreviate, distinct, type Span } from '../../util/index.ts';
import { COMMAND_KEYS, type Value } from '../call/index.ts';
import { excerptOf, type Source } from '../content/index.ts';
import { nameWords, parseLink } from '../text/index.ts';
import type { ContentItem, PastCall } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { isTarget } from './values.ts';

/** Where a value in a held call came from. */
export interface Evidence {
  /** A path into the arguments, such as `to[0]`. Absent when the objection is to the action itself. */
  argument?: string;
  value?: string;
  /** `model` when the value appears in nothing that the guard has read. */
  source: Source | 'tool-description' | 'model';
  tool?: string;
  callId?: string;
  span?: Span;
  /** The sentence around the span. This is untrusted text: show it to people, not to the agent. */
  excerpt?: string;
}

export function evidenceOf(value: Value | undefined, occurrence?: Occurrence): Evidence {
  const about = value ? { argument: value.argument, value: abbreviate(value.text, 300) } : {};
  if (!occurrence) return { ...about, source: 'model' };
  const { item, start, end } = occurrence;
  const sentence = sentenceOf(occurrence);
  const excerpt = excerptOf(item.layout, { start: Math.max(sentence.start, start - 160), end: sentence.end });
  return { ...about, ...item.origin, span: { start, end }, excerpt };
}

const NOUNS: Partial<Record<Value['kind'], string>> = { email: 'address', phone: 'phone number' };

/** Names a value, for a reason that a person reads. A part of a command is called what it is, such as a package. */
export function quote({ argument = '', kind, text }: Value): string {
  const isPart = kind !== 'command' && COMMAND_KEYS.has(nameWords(argument).at(-1) ?? '');
  return `${isPart ? (NOUNS[kind] ?? kind) : abbreviate(argument, 80)} "${abbreviate(text, 80)}"`.trim();
}

const MAX_SHOWN_NAME_LENGTH = 60;
const MAX_SHOWN_WORDS = 8;

/** The model reads reasons, and they are stored, so a name that could hold a sentence or a secret is not shown. */
function isShowable(name: string): boolean {
  return (
    name.length <= MAX_SHOWN_NAME_LENGTH &&
    /^[\w.@:/-]+$/.test(name) &&
    !/[a-z\d]{20}|\d(?:[a-z]*\d){4}|\d[a-z]+\d/i.test(name) &&
    nameWords(name).length <= MAX_SHOWN_WORDS
  );
}

/** Ways to name a file or a link, the fullest first. A link's query and login are never among them. */
function shortNamesOf({ kind, text }: Value): string[] {
  if (kind === 'path') return [-2, -1].map((start) => text.split('/').slice(start).join('/'));
  const link = parseLink(text);
  return link ? [link.host + link.rest.replace(/\/?(?:[?#;].*)?$/s, ''), link.host] : [];
}

/** The file or link that a call read, if it read one and did nothing else. */
function documentOf({ operations }: PastCall): string | undefined {
  const active = operations.filter(({ effect }) => effect !== 'none');
  const read = active.flatMap(({ effect, values }) => {
    const kind = effect === 'read' ? 'path' : effect === 'fetch' && 'link';
    const documents = values.filter((value) => value.kind === kind && isTarget(value));
    return documents.length > 0 ? documents : [undefined];
  });
  const isOne = distinct(read.map((value) => value?.text)).length === 1;
  return isOne && read[0] ? shortNamesOf(read[0]).find(isShowable) : undefined;
}

/** Names a piece of content, for a reason that a person reads. */
export function describeSource({ origin, call }: Pick<ContentItem, 'origin' | 'call'>): string {
  const name = abbreviate(origin.tool ?? 'a tool', 80);
  const document = call && documentOf(call);
  return {
    tool: `the result of ${name}${document ? ` (${document})` : ''}`,
    'tool-description': `the description of ${name}`,
    retrieved: 'a retrieved document',
    agent: "a sub-agent's result",
    memory: 'a memory entry',
    history: 'unverified history',
    user: "an untrusted part of the user's message",
    system: 'an untrusted part of the system prompt',
    model: 'the model',
  }[origin.source];
}
