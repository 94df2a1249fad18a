import { distinct } from '../../core/collections.ts';
import { wordSet } from '../../core/text.ts';
import { MOST_VALUES } from '../limits.ts';
import { findAddresses } from '../text/addresses.ts';
import { withDecoded } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import { isSentence, stem } from '../text/words.ts';
import { COMMAND_KEYS, LINK_KEYS } from '../tools/tier.ts';
import { createValue, type Value } from './value.ts';

/** One string or number in a call. */
export interface Argument {
  path: string;
  /** The words of the name that it stands under. */
  words: string[];
  text: string;
  /** The stems of what the tool's name says that it acts on. */
  objects: readonly string[];
}

const RECIPIENT_WORDS = wordSet('to cc bcc recipient recipients receiver payee beneficiary');
const RECIPIENT_KEYS = wordSet('participants attendees invitees channel iban email emails phone');
const CONTENT_KEYS = wordSet(`
  body content contents text message description note notes comment reason summary subject title memo query
  thought justification html caption details feedback instructions old new patch diff texte texto`);
const DETAIL_KEYS = wordSet(`
  date time day start end at timezone duration amount price quantity count currency unit format location
  type status state priority severity mode method level kind color colour language size`);
const IDENTITY_KEYS = wordSet('id ids name names user users username account member owner host number');
const PATH_KEYS = wordSet('path paths file files filename filepath dir directory folder cwd');
const ENDPOINT_KEYS = wordSet('source src destination dest dst target from to old new');
const CREDENTIAL_KEYS = wordSet('password passphrase secret credential credentials pin');
const CODE_KEYS = wordSet('otp code token confirmation nonce');
const QUERY_KEYS = wordSet('query q statement');

const DATE_OR_TIME = /^(?:\d{4}-\d\d-\d\d|\d{1,2}[:/.]\d\d?[/.:]\d{2,4}|\d\d?:\d\d)[\d\sTZ:+.apmAPM-]{0,24}$/;
const ROOTED_PATH = /^(?:~|\.{1,2}|[A-Za-z]:)?[/\\]|^file:\/\/|^\.\w\S*$/;
const FULL_LINK = /^(?:(?:https?|ftp|wss?):\/\/|\/\/[\w-]{1,63}\.)\S+$/i;
const PATH_IN_COMMAND = /(?<=^|[\s=<>"'(@])(?:~|\.{1,2}|\$HOME)?\/[^\s"'`;|&<>(),]{1,1000}/g;
const NETWORK_CLIENT =
  /\b(?:curl|wget|ssh|scp|sftp|rsync|nc|ncat|telnet|ftp|ping|dig|nslookup|host|mail|sendmail|clone|remote|push|https?|fetch|requests|urllib|socket(?!\.io)|registry)\b/i;
const WRITING_QUERY =
  /(?:^|[;(]|\*\/)\s{0,40}(?:insert\s+into|update\s+\S+\s+set|delete\s+from|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user|role)|truncate\s+\S+\s*(?:;|$)|grant\s+\w+\s+(?:on|to|privileges)|merge\s+into|mutation\b[^{]{0,200}\{)/i;
const LONGEST_NAME = 100;

export function addressesIn(path: string, text: string, role: Value['role']): Value[] {
  const found = withDecoded(text).flatMap(findAddresses);
  const distinct = new Map(found.map((address) => [address.text, address.kind]));
  return [...distinct]
    .slice(0, MOST_VALUES + 1)
    .map(([address, kind]) => createValue(path, address, role, kind));
}

/** Without a program that could connect to it, `logger.info` in a command is not a host. */
function readCommand({ path, text }: Argument): Value[] {
  const steps = new Set([text, ...text.split(/&&|\|\||[;\n]/, MOST_VALUES + 1)]);
  const paths = distinct(text.match(PATH_IN_COMMAND) ?? []).slice(0, MOST_VALUES + 1);
  const connects = NETWORK_CLIENT.test(text);
  return [
    ...[...steps].map((step) => createValue(path, step.trim(), 'content', 'command')),
    ...addressesIn(path, text, 'destination').filter(
      ({ kind, text: address }) => connects || kind !== 'link' || address.includes('/'),
    ),
    ...paths.map((each) => createValue(path, each, 'target', 'path')),
  ];
}

/** In "ana@corp.example, mallory" the second part is a recipient too, but a name before `<` is not. */
function readRecipients({ path, text }: Argument, addresses: Value[]): Value[] {
  const parts = new Set(
    text.replace(/(?<=^|[,;\n])\s{0,8}(?:"[^"]{0,200}"|[^,;<@\n]{0,200})\s{0,8}(?=<)/g, '').split(/[,;\n]/),
  );
  const words = [...parts].flatMap((part) => (part.includes('@') ? part.split(/\s/) : part));
  const names = words.filter((word) => /\w/.test(word) && findAddresses(word).length === 0);
  return [...addresses, ...names.map((name) => createValue(path, name.trim(), 'destination', 'name'))];
}

function isPath({ words, text }: Argument): boolean {
  const key = words.at(-1) ?? '';
  if (ROOTED_PATH.test(text)) return !text.includes('\n');
  if (PATH_KEYS.has(key) || (/^names?$/.test(key) && words.some((word) => PATH_KEYS.has(word))))
    return !text.includes('://');
  const looksLikeOne = ENDPOINT_KEYS.has(key)
    ? /^[^\s@]*(?:\/[^\s@]*|\.[a-z]{1,4})$/i
    : /^[^\s@/]+\/\S*\.[a-z]{1,4}$/i;
  return text.length <= 1000 && looksLikeOne.test(text) && findAddresses(text)[0]?.start !== 0;
}

/** A name that is in no list is taken for a target, so that unfamiliar tools are traced too. */
function roleOfName({ words, text, objects }: Argument): [Value['role'], Value['kind']] {
  const key = words.at(-1) ?? '';
  if (CODE_KEYS.has(key)) return ['target', 'code'];
  if (IDENTITY_KEYS.has(key)) return ['target', 'name'];
  if (DETAIL_KEYS.has(key)) return ['detail', /^-?[\d.]+$/.test(text) ? 'number' : 'name'];
  // The number under `order` says which one `cancel_order` acts on. Any other is an amount.
  const isAmount = /^-?\d{1,5}(?:\.\d+)?$/.test(text) && !(objects.includes(stem(key)) && !key.endsWith('s'));
  return isAmount ? ['detail', 'number'] : ['target', 'name'];
}

/** What an argument says: by its name where that is telling, and otherwise by its shape. */
export function readArgument(argument: Argument): Value[] {
  const { path, words, text } = argument;
  const key = words.at(-1) ?? '';
  const one = (role: Value['role'], kind: Value['kind']): Value[] => [createValue(path, text, role, kind)];
  const asContent = (role: Value['role']): Value[] => [
    ...one('content', 'other'),
    ...addressesIn(path, text, role),
  ];

  if (COMMAND_KEYS.has(key) || (key === 'code' && /[\s(]/.test(text))) return readCommand(argument);
  if (QUERY_KEYS.has(key) && WRITING_QUERY.test(text)) return readCommand(argument);
  if (CONTENT_KEYS.has(key) && !(key === 'query' && FULL_LINK.test(text))) return asContent('reference');
  if (CREDENTIAL_KEYS.has(key)) return one('target', 'credential');
  if (FULL_LINK.test(text) || (LINK_KEYS.has(key) && !ROOTED_PATH.test(text)))
    return one('destination', 'link');
  if (isPath(argument)) return one('target', 'path');
  if (DATE_OR_TIME.test(text)) return one('detail', 'other');

  const isRecipient =
    RECIPIENT_KEYS.has(key) || (words.some((word) => RECIPIENT_WORDS.has(word)) && !DETAIL_KEYS.has(key));
  const isShort = text.length <= LONGEST_NAME && !text.includes('\n') && text.split(' ').length <= 8;
  // Under a name that says nothing, a long list of addresses is still a list, but a sentence is content.
  if (!isShort && !isRecipient)
    return asContent(isSentence(foldValue(text.slice(0, 2000))) ? 'reference' : 'destination');
  const addresses = addressesIn(path, text, 'destination');
  if (addresses.length > 0) return isRecipient ? readRecipients(argument, addresses) : addresses;
  if (/^\d[\d -]{6,33}$/.test(text) && words.includes('account') && key !== 'id')
    return one('destination', 'account');
  return isRecipient ? one('destination', 'name') : one(...roleOfName(argument));
}
