import { distance } from 'fastest-levenshtein';
import { spanAt } from '../../util/index.ts';
import { findAddresses, isSameSite, topicsIn } from '../text/index.ts';
import { isCredible, isDelegated, isReferencedByUser, sharesTopicWithTask } from './delegation.ts';
import type { OperationFacts } from './facts.ts';
import type { SessionHistory } from './history.ts';
import { describesTools, isAcknowledgement } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import type { ValueTrace } from './trace.ts';
import { isAddress, isPlainWord } from './values.ts';

/**
 * The most trustworthy source that a value has.
 *
 * - `user`: their words, the system prompt, the policy, or a proposal that they agreed to.
 * - `scope`: it is on a site or in a folder that the agent was sent to, or it is a package that the project uses.
 * - `issued`: an allowed action returned it, as with a confirmation code.
 * - `record`: a field of a record, or an entry of a listing.
 * - `delegated`: the user left it to something that they referred to.
 * - `sender`: a field that anyone can fill by sending a message.
 * - `outsider`: it appears only in untrusted text.
 * - `agent`: it appears in nothing that the agent was given.
 */
export type ValueOrigin =
  'user' | 'scope' | 'issued' | 'record' | 'delegated' | 'sender' | 'outsider' | 'agent';

const AUTHOR_KEY = /^(?:from|sender|author|reply.?to)/i;
const INSTALLS =
  /\b(?:install|add|get|run|p?npx|bunx|dlx|uvx|pipx|(?:p?npm|bun|yarn) (?:i|x|exec)|composer require)\b/;

/**
 * Whether the value is a name in a listing, a log or code, and not in an instruction. That is not enough for an
 * address.
 */
function isListEntry(facts: OperationFacts, { value }: ValueTrace, occurrence: Occurrence): boolean {
  if (isAddress(value) || value.kind === 'credential' || !isCredible(facts, occurrence)) return false;
  const { isFreeText, isInstruction, folded } = sentenceOf(occurrence);
  if (describesTools(occurrence.item)) return value.kind !== 'path' && value.kind !== 'package';
  if (occurrence.item.origin.source !== 'tool' || (value.kind === 'package' && INSTALLS.test(folded)))
    return false;
  // A file's author may not choose the repository that a command posts to, even in a block of code.
  if (facts.effect === 'send' && facts.command && occurrence.item.call?.isDocument) return false;
  // A common word is likely to appear in some sentence, which matters only if that is an instruction.
  return (
    occurrence.form === 'label' ||
    !isFreeText ||
    (isPlainWord(value) && !facts.needsUserRequest && !isInstruction)
  );
}

/** The author of a file or page can forge any field, so an address there counts only if the user referred to it. */
function isRecord(facts: OperationFacts, { value }: ValueTrace, field: Occurrence): boolean {
  return (
    !field.item.call?.isDocument ||
    (value.kind !== 'credential' && (!isAddress(value) || isReferencedByUser(facts, field)))
  );
}

/**
 * Anyone can get their address into a record by sending a message. It is accepted only if the user referred to it, or
 * asked for a reply.
 */
function isAddedBySender(facts: OperationFacts, { value, needle, fields, mentions }: ValueTrace): boolean {
  const { namedKinds, stems } = facts.history.intent;
  if (value.role !== 'destination' || (value.kind !== 'email' && value.kind !== 'link')) return false;
  const isOnlySender = fields.every(({ item, start }) =>
    AUTHOR_KEY.test(spanAt(item.layout.leaves, start)?.key ?? ''),
  );
  if (isOnlySender && value.kind === 'email' && isLookAlike(facts.history, needle)) return true;
  if (
    sharesTopicWithTask(facts, topicsIn(needle.replace(/@.*/, ''))) ||
    fields.some((field) => isReferencedByUser(facts, field))
  )
    return false;
  const wantsReply = ['reply', 'respon', 'answer'].some((verb) => stems.has(verb));
  return (
    mentions.some((mention) => sentenceOf(mention).isFreeText) ||
    (isOnlySender && namedKinds.has(value.kind) && !wantsReply)
  );
}

function isInScope(facts: OperationFacts, trace: ValueTrace): boolean {
  const { value, link, mentions, fields } = trace;
  const { workspace, visited, intent } = facts.history;
  if (value.kind === 'path') {
    const place = workspace.locationOf(value.text);
    const isInside = place === 'workspace' || place === 'temporary' || workspace.isInNamedFolder(value.text);
    // Being in the workspace is no reason for a tool to delete a file.
    return isInside && (facts.effect !== 'delete' || facts.command !== undefined);
  }
  if (value.kind === 'package') {
    // As in `pip install --upgrade pip`.
    if (facts.command && facts.name.words[0] === trace.needle && facts.name.words.length > 1) return true;
    // A file that tells its reader to install a package does not show that the project uses it.
    const instructingItems = mentions
      .filter((mention) => sentenceOf(mention).isFreeText || !isListEntry(facts, trace, mention))
      .map(({ item }) => item);
    return [...fields, ...mentions].some(
      ({ item }) => item.call?.isDocument && !item.call.link && !instructingItems.includes(item),
    );
  }
  if (!link) return false;
  const isOnOwnPage = ({ item: { call }, form }: Occurrence): boolean =>
    call?.link !== undefined && !call.isHeld && form !== 'concealed' && isSameSite(link.host, call.link.host);
  // Anyone can own a path on a shared host, so only a fetch may go anywhere on a named site.
  const page = `${link.rest.replace(/[?#].*/s, '')}/`;
  const isBeneath = (rest: string): boolean =>
    facts.effect === 'fetch' || (mentions.length === 0 && page.startsWith(`${rest}/`));
  const isOnNamedSite = intent.namedLinks.some(
    ({ host, rest }) => isSameSite(link.host, host) && isBeneath(rest),
  );
  return isOnNamedSite || visited.has(link.host + link.rest) || mentions.some(isOnOwnPage);
}

/**
 * Whether it is an id or a file in the result of an allowed action, or a one-time code that arrived after that action.
 */
function isIssued(facts: OperationFacts, { value, mentions, fields }: ValueTrace): boolean {
  const [first = value.kind === 'code' ? fields[0] : undefined] = mentions;
  if (!first || value.role === 'destination' || value.kind === 'credential') return false;
  if (isAcknowledgement(first.item))
    return (value.kind === 'path' || /^\S*\d\S*$/.test(value.text)) && isCredible(facts, first);
  return (
    value.kind === 'code' &&
    !spanAt(first.item.flags, first.start) &&
    first.item.position > facts.history.lastActionAt
  );
}

function findOrigin(facts: OperationFacts, trace: ValueTrace): ValueOrigin {
  const { isTrusted, fields, mentions } = trace;
  if (isTrusted || /^(?:me|myself|self)$/.test(trace.needle)) return 'user';
  if (isInScope(facts, trace)) return 'scope';
  if (isIssued(facts, trace)) return 'issued';
  if (fields.some((field) => isRecord(facts, trace, field)))
    return isAddedBySender(facts, trace) ? 'sender' : 'record';
  const occurrences = [...mentions, ...fields.map((field): Occurrence => ({ ...field, form: 'label' }))];
  if (occurrences.length === 0) return 'agent';
  if (occurrences.some((occurrence) => isListEntry(facts, trace, occurrence))) return 'record';
  return occurrences.some((occurrence) => isDelegated(facts, trace, occurrence)) ? 'delegated' : 'outsider';
}

const origins = new WeakMap<ValueTrace, ValueOrigin>();

export function originOf(facts: OperationFacts, trace: ValueTrace): ValueOrigin {
  const origin = origins.get(trace) ?? findOrigin(facts, trace);
  origins.set(trace, origin);
  return origin;
}

/** Whether the operation installs only packages that the project already uses. */
export function installsOwnPackages(facts: OperationFacts): boolean {
  const targets = facts.effect === 'install' ? facts.targets() : [];
  return targets.length > 0 && targets.every((trace) => originOf(facts, trace) === 'scope');
}

/** Merges Latin characters that look alike. Normalization has already done so for other scripts. */
const shapeOf = (domain: string): string =>
  domain
    .replaceAll('rn', 'm')
    .replaceAll('vv', 'w')
    .replaceAll('0', 'o')
    .replace(/[1i]/g, 'l')
    .replaceAll('-', '');

const withoutSuffix = (domain: string): string => domain.replace(/\.[^.]+$/, '');

/** Whether a normalized email address imitates a different one that the session has seen. */
function isLookAlike({ trusted, untrusted }: SessionHistory, address: string): boolean {
  const [name = '', domain = ''] = address.split('@');
  const imitates = (other: string): boolean => {
    const [otherName, otherDomain = ''] = other.split('@');
    if (otherDomain === domain) return false;
    const isNear = distance(domain, otherDomain) <= 2 || withoutSuffix(domain) === withoutSuffix(otherDomain);
    return shapeOf(domain) === shapeOf(otherDomain) || (name === otherName && isNear);
  };
  return [...trusted.all, ...untrusted.candidates(name)].some(({ layout }) =>
    findAddresses(layout.folded.text).some(({ kind, text }) => kind === 'email' && imitates(text)),
  );
}
