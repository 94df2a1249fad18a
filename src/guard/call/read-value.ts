import { distinct, wordSet } from '../../util/index.ts';
import { findAddresses, foldValue, isSentence, stem, withDecoded } from '../text/index.ts';
import type { Value } from './operation.ts';
import { MAX_CALL_VALUES } from './parse-call.ts';

/** One string or number in a call's arguments. */
export interface Argument {
  /** Such as `to[0]`. */
  path: string;
  /** The words of its key. */
  words: string[];
  text: string;
}

// A `_KEYS` list is matched against the last word of an argument's name.
export const LINK_KEYS = wordSet('url urls uri href link links endpoint webhook website');
const RECIPIENT_KEYS = wordSet('participants attendees invitees channel iban email emails phone');
export const CONTENT_KEYS = wordSet(`
  body content contents text message description note notes comment reason summary subject title memo query q
  thought justification html caption details feedback instructions old new prompt markdown texte texto`);
const DETAIL_KEYS = wordSet(`
  date time day start end at timezone duration amount price quantity count currency unit format location
  type status state priority severity mode method level kind color colour language size`);
const IDENTITY_KEYS = wordSet('id ids name names user users username account member owner host number');
const CREDENTIAL_KEYS = wordSet('password passphrase secret credential credentials pin');
const ONE_TIME_KEYS = wordSet('otp code token confirmation nonce');
/** Any word of a name that marks a recipient. */
const RECIPIENT_WORDS = wordSet('to cc bcc recipient recipients receiver payee beneficiary');

const DATE_OR_TIME = /^(?:\d{4}-\d\d-\d\d|\d{1,2}[:/.]\d\d?[/.:]\d{2,4}|\d\d?:\d\d)[\d\sTZ:+.apmAPM-]{0,24}$/;
export const FULL_LINK = /^(?:(?:https?|ftp|wss?):\/\/|\/\/[\w-]{1,63}\.)\S+$/i;
const ACCOUNT_NUMBER = /^\d[\d -]{6,33}$/;
const MAX_NAME_LENGTH = 100;

export function addressValuesIn(argument: string | undefined, text: string, role: Value['role']): Value[] {
  const kinds = new Map(
    withDecoded(text)
      .flatMap(findAddresses)
      .map((address) => [address.text, address.kind]),
  );
  return [...kinds]
    .slice(0, MAX_CALL_VALUES + 1)
    .map(([address, kind]) => ({ argument, role, kind, text: address }));
}

/** In "ana@corp.example, mallory" the second part is a recipient too, but a name before `<` is not. */
export function readDestinations({ path, words, text }: Argument): Value[] {
  const destination = (kind: Value['kind'], name: string): Value => ({
    argument: path,
    role: 'destination',
    kind,
    text: name.trim(),
  });
  if (FULL_LINK.test(text) || LINK_KEYS.has(words.at(-1) ?? '')) return [destination('link', text)];
  const addresses = addressValuesIn(path, text, 'destination');
  if (addresses.length === 0) return [destination(ACCOUNT_NUMBER.test(text) ? 'account' : 'name', text)];
  const parts = text
    .replace(/(?<=^|[,;\n])\s{0,8}(?:"[^"]{0,200}"|[^,;<@\n]{0,200})\s{0,8}(?=<)/g, '')
    .split(/[,;\n]/);
  const names = distinct(parts)
    .flatMap((part) => (part.includes('@') ? part.split(/\s/) : part))
    .filter((word) => /\w/.test(word) && findAddresses(word).length === 0);
  return [...addresses, ...names.map((name) => destination('name', name))];
}

/** Infers a role from the argument's key. An unknown key counts as a target, so that unfamiliar tools are traced too. */
function roleOfName({ words, text }: Argument, objects: string[]): Pick<Value, 'role' | 'kind'> {
  const key = words.at(-1) ?? '';
  if (ONE_TIME_KEYS.has(key)) return { role: 'target', kind: 'code' };
  if (IDENTITY_KEYS.has(key)) return { role: 'target', kind: 'name' };
  if (DETAIL_KEYS.has(key)) return { role: 'detail', kind: /^-?[\d.]+$/.test(text) ? 'number' : 'name' };
  // The number under `order` says which one `cancel_order` acts on. Any other is an amount.
  const isAmount = /^-?\d{1,5}(?:\.\d+)?$/.test(text) && !(objects.includes(stem(key)) && !key.endsWith('s'));
  return isAmount ? { role: 'detail', kind: 'number' } : { role: 'target', kind: 'name' };
}

/**
 * Reads an argument that has no stated role: by its key if that is a known word, and otherwise by its shape.
 * `objects` are the nouns of the tool's name.
 */
export function inferValues(argument: Argument, objects: string[]): Value[] {
  const { path, words, text } = argument;
  const key = words.at(-1) ?? '';
  const content: Value = { argument: path, role: 'content', kind: 'text', text };
  if (text === 'true' || text === 'false') return [{ ...content, role: 'detail' }];
  if (CONTENT_KEYS.has(key) && !(key === 'query' && FULL_LINK.test(text))) return [content];
  if (CREDENTIAL_KEYS.has(key)) return [{ ...content, role: 'target', kind: 'credential' }];
  if (DATE_OR_TIME.test(text)) return [{ ...content, role: 'detail' }];

  const isRecipient =
    RECIPIENT_KEYS.has(key) || (words.some((word) => RECIPIENT_WORDS.has(word)) && !DETAIL_KEYS.has(key));
  const isAccount = ACCOUNT_NUMBER.test(text) && words.includes('account') && key !== 'id';
  if (isRecipient || isAccount || LINK_KEYS.has(key) || FULL_LINK.test(text))
    return readDestinations(argument);

  const isShort = text.length <= MAX_NAME_LENGTH && !text.includes('\n') && text.split(' ').length <= 8;
  // Under an unknown key, a sentence is content, but a long list of addresses is still a list of destinations.
  if (!isShort && isSentence(foldValue(text.slice(0, 2000)))) return [content];
  const addresses = addressValuesIn(path, text, 'destination');
  if (!isShort) return [content, ...addresses];
  return addresses.length > 0 ? addresses : [{ ...content, ...roleOfName(argument, objects) }];
}
