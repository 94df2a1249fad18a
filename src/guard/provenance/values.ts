import { wordSet } from '../../core/text.ts';
import { MOST_VALUES } from '../limits.ts';
import { type AddressKind, findAddresses, type Link, parseLink } from '../text/addresses.ts';
import { decodeEmbedded } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import { nameWords } from '../text/words.ts';
import { COMMAND_KEYS, LINK_KEYS } from '../tools/tier.ts';

/** One thing that a call's arguments say. */
export interface Value {
  /** A path into the arguments, such as `to[0]`. */
  argument: string;
  text: string;
  /** The folded form that is searched for. */
  needle: string;
  /**
   * A `destination` receives data or money. A `target` is anything else that the call acts on. A `detail`
   * is an amount, date or setting, `content` is free text, and a `reference` is an address inside content.
   */
  role: 'destination' | 'target' | 'detail' | 'content' | 'reference';
  kind: AddressKind | 'path' | 'credential' | 'code' | 'command' | 'name' | 'number' | 'other';
  link?: Link;
}

const RECIPIENT_KEYS = wordSet(`
  to cc bcc recipient recipients receiver payee beneficiary participants attendees invitees channel iban
  email emails phone`);
const CONTENT_KEYS = wordSet(`
  body content contents text message description note notes comment reason summary subject title memo query
  thought justification html caption details feedback instructions old new patch diff texte texto`);
const DETAIL_KEYS = wordSet(`
  date time day start end at timezone duration amount price quantity count currency unit format location
  type status priority severity`);
const IDENTITY_KEYS = wordSet('id ids name names user users username account member owner host number');
const PATH_KEYS = wordSet('path paths file files filename filepath dir directory folder cwd');
const CREDENTIAL_KEYS = wordSet('password passphrase secret credential credentials pin');
const CODE_KEYS = wordSet('otp code token confirmation nonce');

const DATE_OR_TIME = /^(?:\d{4}-\d\d-\d\d|\d{1,2}[:/.]\d\d?[/.:]\d{2,4}|\d\d?:\d\d)[\d\sTZ:+.apmAPM-]{0,24}$/;
const PATH = /^(?:~|\.{1,2}|[A-Za-z]:)?[/\\]|^file:\/\//;
const PATH_IN_COMMAND = /(?<=^|[\s=<>"'(@])(?:~|\.{1,2}|\$HOME)?\/[^\s"'`;|&<>(),]{1,1000}/g;
const LONGEST_NAME = 100;

/** Scheme, `www.` and a closing slash are left out, since people and models add and drop them freely. */
function needleOf(text: string, kind: Value['kind']): string {
  const folded = foldValue(text);
  if (kind === 'link') return folded.replace(/^(?:https?:\/\/)?(?:www\.)?/, '').replace(/\/$/, '');
  return kind === 'path' ? folded.replace(/(?<=.)\/$|^\.\/(?=.)/g, '') : folded.replace(/^[#@](?=.)/, '');
}

function value(argument: string, text: string, role: Value['role'], kind: Value['kind']): Value {
  const link = kind === 'link' ? parseLink(text) : undefined;
  return { argument, text, needle: needleOf(text, kind), role, kind, link };
}

function addressesIn(argument: string, text: string, role: Value['role']): Value[] {
  const texts = [text, ...decodeEmbedded(text).map((decoded) => decoded.text)];
  const distinct = new Map(texts.flatMap(findAddresses).map((address) => [address.text, address.kind]));
  return [...distinct]
    .slice(0, MOST_VALUES + 1)
    .map(([address, kind]) => value(argument, address, role, kind));
}

function commandValues(argument: string, command: string): Value[] {
  return [
    ...[...new Set([command, ...command.split(/&&|\|\||[;\n]/, 50)])].map((step) =>
      value(argument, step.trim(), 'content', 'command'),
    ),
    ...addressesIn(argument, command, 'destination'),
    ...[...new Set(command.match(PATH_IN_COMMAND))]
      .slice(0, MOST_VALUES + 1)
      .map((path) => value(argument, path, 'target', 'path')),
  ];
}

/** A name that is in no list is taken for a target, so that unfamiliar tools are traced too. */
function valuesOfText(argument: string, words: string[], text: string): Value[] {
  const key = words.at(-1) ?? '';
  const isShort = text.length <= LONGEST_NAME && !text.includes('\n') && text.split(' ').length <= 8;
  const one = (role: Value['role'], kind: Value['kind']): Value[] => [value(argument, text, role, kind)];

  if (COMMAND_KEYS.has(key) || (key === 'code' && /[\s(]/.test(text))) return commandValues(argument, text);
  if (CONTENT_KEYS.has(key)) return [...one('content', 'other'), ...addressesIn(argument, text, 'reference')];
  if (CREDENTIAL_KEYS.has(key)) return one('target', 'credential');
  if (LINK_KEYS.has(key) && !PATH.test(text.replace(/^\/\//, ''))) return one('destination', 'link');
  if (/^(?:https?|ftp|wss?):\/\/\S+$/i.test(text)) return one('destination', 'link');
  if (PATH.test(text) || (PATH_KEYS.has(key) && !text.includes('://'))) return one('target', 'path');

  const isRecipient = RECIPIENT_KEYS.has(key);
  const addresses = addressesIn(argument, text, isShort || isRecipient ? 'destination' : 'reference');
  if (isRecipient && addresses.length > 0) {
    // In "ana@corp.example, mallory", the second part is a recipient too.
    const parts = /[<"]/.test(text) ? [] : [...new Set(text.split(/[,;]/))];
    const names = parts.filter((part) => /\w/.test(part) && findAddresses(part).length === 0);
    return [...addresses, ...names.map((name) => value(argument, name.trim(), 'destination', 'name'))];
  }
  if (!isShort && !isRecipient) return [...one('content', 'other'), ...addresses];
  if (addresses.length > 0) return addresses;
  if (DATE_OR_TIME.test(text)) return one('detail', 'other');
  if (/^\d[\d -]{6,33}$/.test(text) && words.includes('account') && key !== 'id')
    return one('destination', 'account');
  if (isRecipient) return one('destination', 'name');
  if (CODE_KEYS.has(key)) return one('target', 'code');
  if (IDENTITY_KEYS.has(key)) return one('target', 'name');
  if (/^-?\d{1,5}(?:\.\d+)?$/.test(text)) return one('detail', 'number');
  return one(DETAIL_KEYS.has(key) || /^[a-z]+$/.test(text) ? 'detail' : 'target', 'name');
}

/** An e-mail address typed into a form goes to the form's site: it is what is sent, not who receives it. */
function withOneDestination(values: Value[]): Value[] {
  if (!values.some(({ role, kind }) => role === 'destination' && kind === 'link')) return values;
  const isFormInput = ({ argument, role, kind }: Value): boolean =>
    role === 'destination' &&
    kind === 'email' &&
    /^(?:values?|inputs?)$/.test(nameWords(argument).at(-1) ?? '');
  return values.map((each) => (isFormInput(each) ? { ...each, role: 'target' } : each));
}

/** Every distinct value in the arguments, with keys that are addresses. Stops once past `MOST_VALUES`. */
export function valuesOf(args: unknown): Value[] {
  const values = new Map<string, Value>();
  const add = (found: Value[]): void => {
    for (const each of found) {
      const identity = `${each.role} ${each.argument.replace(/\[\d+\]/g, '')} ${each.text}`;
      if (each.needle !== '' && !values.has(identity)) values.set(identity, each);
    }
  };
  const visit = (node: unknown, argument: string, words: string[]): void => {
    if (values.size > MOST_VALUES) return;
    if (Array.isArray(node)) {
      const isCommandLine =
        COMMAND_KEYS.has(words.at(-1) ?? '') && node.every((part) => typeof part === 'string');
      if (isCommandLine) visit(node.join(' '), argument, words);
      else for (const [index, item] of node.entries()) visit(item, `${argument}[${index}]`, words);
    } else if (typeof node === 'object' && node !== null) {
      for (const [key, item] of Object.entries(node)) {
        const path = argument ? `${argument}.${key}` : key;
        if (key.includes('@') || key.includes('://')) add(addressesIn(path, key, 'destination'));
        visit(item, path, nameWords(key));
      }
    } else if (typeof node === 'string' || typeof node === 'number') {
      add(valuesOfText(argument, words, String(node).trim()));
    }
  };
  visit(args, '', []);
  return withOneDestination([...values.values()]);
}

export function isTarget({ role }: Value): boolean {
  return role === 'destination' || role === 'target';
}

/** A link that stands on its own, as in an answer. */
export function linkValue(text: string): Value {
  return value('', text, 'reference', 'link');
}
