import { matchAt } from '../index.ts';
import { isUpperCaseName, kindOfName, type NameKind, SECRET_NAME_PART } from './names.ts';
import { type Secret, secretAt } from './secret.ts';
import { confidenceOf, type ValuePosition } from './values.ts';

// Finds secrets by the name before them, in settings, code, commands and sentences.

const NAME_END = new RegExp(String.raw`(?:${SECRET_NAME_PART.source})[\wñ-]{0,40}`, 'gi');
const NAME_CHARACTER = /[\w-]/;
/** A closing quote or bracket, or Markdown's bold. */
const CLOSE = String.raw`(?:\\{0,3}["'\`])?\]?\*{0,2}`;
const NEW_LINE = String.raw`(?:\r?\n|\\n)`;

/** What may come between a name and its value. The first that matches counts. */
const SEPARATORS = Object.entries({
  // `name: DB_PASS` with `value: x` on the next line, or `key="password" value="x"`.
  field: String.raw`${CLOSE},?(?:\s|\\n){1,40}${CLOSE}value${CLOSE} ?[:=] ?`,
  block: String.raw`: [|>]-?${NEW_LINE}[ \t]{1,40}`,
  // A form or a prompt, with the value on the next line.
  below: String.raw`:${NEW_LINE}(?=[^\s:=]{6,200}(?:${NEW_LINE}|$))`,
  assignment: String.raw`(?::? &?[A-Za-z][\w[\].]{0,30} = (?=\\?["'])|${CLOSE}[ \t]{0,40}(?::=|=>|\?=|=(?![=~])|:(?!:)|：)\*{0,2}[ \t]{0,40})`,
  // `<password>x</password>`, or `<property name="password">x</property>`.
  element: String.raw`(?:\\?")?>(?=[^<\n]{4,400}</)`,
  // `Password for ana@db: x`, or `Unseal Key 1: x`.
  label: String.raw`(?: \d{1,2}|(?: is generated)? (?:for|of)(?: (?!is:)[\w.@'-]{1,40}){1,4})(?<!user|name|account|mail|id): `,
  sentence: String.raw`${CLOSE}(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)? (?:(?:is|was|has been) (?:now )?(?:set|reset|changed) to|is(?: now| still)?|was|ist|est|es|é):? `,
  near: String.raw`${CLOSE}(?:(?:, ?|\(| (?:\|\||\?\?|or) )(?=\\?["'])| \| | to |[ \t]{1,20})`,
});
const SEPARATOR = new RegExp(SEPARATORS.map(([name, source]) => `(?<${name}>${source})`).join('|'), 'y');

const QUOTE = /[bru]?(\\{0,3}["'`]|[“‘]|(?:&|\\u0026)(?:quot|#34|#39);)/y;
const CLOSING: Record<string, string> = { '“': '”', '‘': '’' };
const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey) (?=\S)/iy;
/** What ends a value with no quotes: an escaped line end, a closing quote or tag, or the next setting. */
const BARE_END =
  /\s|\\+[nrt"]|["'`”](?![\w!@#$%^&*])|<\/|&(?:amp;)?[a-z_]{2,30}=|[;,](?:[A-Za-z_. ]{3,30}=|["'])|$/;
const LINE_END = /\.?(?:[ \t]{0,40}(?:$|[\r\n#]|\\+[nr])|&\w|;\w|\\?["'`”]| --?[a-z])/y;
const MAX_VALUE_LENGTH = 8000;
/** This much of a value is enough to judge it. */
const SAMPLE_LENGTH = 256;

interface Named {
  name: string;
  /** The text that leads up to the name. */
  before: string;
  /** The match of `SEPARATOR` that follows the name. */
  separator: RegExpExecArray;
}

interface Value {
  start: number;
  text: string;
  isQuoted: boolean;
}

function valueAt(text: string, index: number, length: number): Value {
  const opening = matchAt(QUOTE, text, index);
  let start = index + (opening?.[0].length ?? 0);
  start += matchAt(SCHEME, text, start)?.[0].length ?? 0;
  const rest = text.slice(start, start + length);
  if (opening) {
    const quote = CLOSING[opening[1] ?? ''] ?? opening[1] ?? '';
    let end = rest.indexOf(quote);
    while (end > 0 && rest[end - 1] === '\\' && rest[end - 2] !== '\\') end = rest.indexOf(quote, end + 1);
    const quoted = rest.slice(0, end);
    if (end >= 0 && !/\n|\\n/.test(quoted)) return { start, text: quoted, isQuoted: true };
  }
  let end = rest.search(BARE_END);
  while (end > 0 && ',;.:)]}'.includes(rest[end - 1] ?? '')) end--;
  return { start, text: rest.slice(0, end), isQuoted: false };
}

/** The name before `separator`, with the word before it where that is a part of it, as in "API key". */
function nameAt(text: string, partStart: number, separator: RegExpExecArray): Named {
  let start = partStart;
  while (start > 0 && partStart - start < 60 && NAME_CHARACTER.test(text[start - 1] ?? '')) start--;
  if (text[start - 1] === '\\' && start < partStart) start++;
  const name = text.slice(start, separator.index);
  const before = text.slice(Math.max(0, start - 40), start);
  const word = /^(?:key|token|phrase)$/i.test(name) ? /[A-Za-z]+[ .]$/.exec(before)?.[0] : undefined;
  return { name: (word ?? '') + name, before, separator };
}

function positionOf(text: string, { name, before, separator }: Named, value: Value): ValuePosition {
  const { near, sentence, label, below, element, block, field } = separator.groups ?? {};
  const end = value.start + value.text.length;
  if (near !== undefined) {
    const isArgument =
      near === ' ' &&
      (name.startsWith('--') || /\bENV $|\blogin \S+\s+$/.test(before) || name === 'requirepass');
    if (isArgument) return value.isQuoted ? 'literal' : 'setting';
    // As in SQL's `PASSWORD 'x'`, or `setenv("DB_PASS", "x")`.
    const isSet =
      near === ' ' || (/\( ?\\?["']$/.test(before) && /^\\?["'] ?\)/.test(text.slice(end, end + 4)));
    return value.isQuoted && isUpperCaseName(name) && isSet ? 'literal' : 'loose';
  }
  if ((label ?? below) !== undefined) return 'loose';
  if (sentence !== undefined) {
    const endsClause = /^(?:[.,;!"'`”]|\s*$|\s*\n| and )/.test(text.slice(end, end + 5));
    if (endsClause && value.isQuoted && (/^\S+$|\d$/.test(value.text) || /phrase/i.test(name)))
      return 'literal';
    return endsClause && /pass|wort|contrase|senha/i.test(name) ? 'setting' : 'loose';
  }
  if (value.isQuoted || (element ?? block ?? field) !== undefined) return 'literal';
  const isInCode =
    /(?:[.(]|, |\b(?:const|let|var|val|final) )$/.test(before) && !/(?:^|\n)[a-z.-]+\.$/.test(before);
  if (
    separator[0] === '=' &&
    isUpperCaseName(name) &&
    !/^[\w.]+[([]["'\w]*(?:[)\]]|$)|^[a-z_]+\.[a-z_.]+$/.test(value.text)
  )
    return 'literal';
  return !isInCode && matchAt(LINE_END, text, end) ? 'setting' : 'loose';
}

/** Each value of a `Cookie` header that is long enough to be a session id. */
function cookiesAt(text: string, start: number): Secret[] {
  const [line = ''] = matchAt(/(?:[\w.-]{1,100}=[^\s;"'\\]{0,4000}(?:; ?)?){1,50}/y, text, start) ?? [];
  return [...line.matchAll(/=([^\s;]{8,})/g)].flatMap(({ index, 1: value = '' }) =>
    confidenceOf('key', value, 'loose') ? secretAt(start + index + 1, value, 'likely') : [],
  );
}

/** A quote that ends a string is followed by code, as in `print("Password: " + name + "!")`. */
const isBetweenStrings = ({ text, isQuoted }: Value): boolean =>
  isQuoted && /^(?:\s|[,)+.;\]}]\s|[,)+;\]}].*[(\s,+]$)/.test(text);

function isNameOfValue({ name, before, separator }: Named, kind: NameKind): boolean {
  const { groups = {} } = separator;
  if (groups.field !== undefined) return /(?:name|key)\W{1,6}$/i.test(before);
  if (groups.element?.includes('"'))
    return /\b(?:name|key)=\\?"[\w.]*$/.test(before) && !/<(?:string|a|button|label) /.test(before);
  if ((groups.label ?? groups.below) !== undefined)
    return kind !== 'possible' && !/^(?:pass|pin)$/i.test(name);
  // A test prints this before its name.
  if (name === 'PASS') return separator[0].includes('=');
  // In a sentence, "pass" and "pin" are verbs: "all tests pass: …".
  if (/^[Pp](?:ass|in)$/.test(name))
    return groups.near === undefined && !/[a-z] $/.test(before.replace(/\b(?:my|the|const|let|var) $/i, ''));
  if (groups.near?.endsWith(' | ')) return /\|[^|]*$/.test(before) && !/[:=<]/.test(before);
  return groups.near === undefined || kind !== 'possible' || /^--|_/.test(name);
}

function secretsAfter(text: string, named: Named, kind: NameKind): Secret[] {
  const { name, separator } = named;
  const index = separator.index + separator[0].length;
  const value = valueAt(text, index, SAMPLE_LENGTH);
  if (/cookie$/i.test(name) && /^[\w.-]+=[^=]/.test(value.text)) return cookiesAt(text, value.start);
  if (value.text.length < 4 || isBetweenStrings(value)) return [];
  // With words between, as in "token of type: Keyword2", a key must look random.
  const isApart = (separator.groups?.label ?? separator.groups?.below) !== undefined;
  const position = positionOf(text, named, value);
  const confidence = confidenceOf(isApart && kind === 'key' ? 'possible' : kind, value.text, position);
  if (!confidence) return [];
  const whole = valueAt(text, index, MAX_VALUE_LENGTH);
  return [secretAt(whole.start, whole.text, confidence)];
}

export function findNamedValues(text: string): Secret[] {
  const secrets: Secret[] = [];
  for (let from = 0, part = matchAt(NAME_END, text, 0); part; part = matchAt(NAME_END, text, from)) {
    from = part.index + part[0].length;
    const separator = matchAt(SEPARATOR, text, from);
    if (!separator) continue;
    const named = nameAt(text, part.index, separator);
    const kind = kindOfName(named.name);
    if (!kind || !isNameOfValue(named, kind)) continue;
    for (const secret of secretsAfter(text, named, kind)) {
      secrets.push(secret);
      from = secret.end;
    }
  }
  return secrets;
}
