import { wordSet } from '../index.ts';
import { kindOfName, type NameKind } from './names.ts';
import { type Confidence, SECRET_PLACEHOLDER } from './secret.ts';

// Tells a secret from the code, types and dummy values that are written in the same places.

/**
 * How a value follows its name.
 * - `literal`: it is certainly a string, as in `password = "x"` or `DB_PASS=x`.
 * - `setting`: it has no quotes and ends its line, as in `password: x`. It may be a type or a variable.
 * - `loose`: it is only near the name, as in `password x` or `login(password=x, …)`.
 */
export type ValuePosition = 'literal' | 'setting' | 'loose';

const NOT_A_VALUE =
  wordSet(`string str text char varchar nvarchar byte bytes int integer long float double number
  bool boolean object any unknown never void list dict array buffer symbol binary unicode null nil none undefined true
  false yes no on off auto default optional required empty unset set hidden masked redacted removed omitted dummy
  placeholder example sample todo tbd value input self this await async new function lambda return include omit
  same-origin inherit read write bearer basic digest error failed invalid valid missing wrong incorrect correct ok
  enabled disabled expired`);
/** What a sentence or a log says about a password, as in "the password is weak". */
const DESCRIPTIONS =
  wordSet(`strong secure insecure unsafe private public unknown stolen forgotten written chosen
  simple complex unique random sensitive case-sensitive mandatory necessary temporary different identical important
  confidential present absent current`);
const isDescription = (word: string): boolean =>
  DESCRIPTIONS.has(word.toLowerCase()) || /(?:[^e]ed|ing|[ai]ble)$/.test(word);

/** What is written where a secret will go, or has been. */
const DUMMY_VALUES = [
  // $NAME, ${NAME}, $(command), %NAME%
  /^\$(?:[A-Z_][A-Z\d_]*|[a-z_][a-zA-Z_.:]*|\d)$|\$\{\w+[}:.]|^\$[({]|^%\w+%$/,
  // {{ name }}, {name}, %s
  /\{\{.*\}\}|^\{\{|(?:^|[\s:=_-])(?:\{[\w.[\]'"()]*\}|%(?:\(\w+\))?[sv]$)/,
  // env:NAME, and references to a store of secrets
  /^(?:env|file|vault|op|arn):/,
  // ***, xxxxx, sk-abc…
  /\*{3}|x{5}|X{5}|(?:^|[_-])[xX]{3,}$|•|\.{3}|…/,
  // <key>, your-key, KEY_HERE
  /^<.*>$|^\[.*\]$|^(?:your|insert|replace|enter)[-_ ]|[-_]here$/i,
];
const PATH =
  /^(?:~|\.{1,2})?\/[\w.-]+(?:\/[\w.@-]*)*$|^[A-Za-z]:\\|^[a-z][a-z\d+]*:\/\/|^[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|[jt]sx?|py|go|md)(?::\d+)*$/;
const VERSION = /^[\^~<>=v]{0,2}\d+(?:\.[\dx*]+){1,3}(?:[-+][\w.]+)?$|^\d{4}-\d\d-\d\d/;
/** Types and algorithms, which have digits as a password does. */
const TECHNICAL =
  /^(?:u?int|float|b?fp?|[iu]|base|sha|md|utf|aes|rsa|[hre]s|ed|x|oauth|pbkdf|argon|pkcs|ipv|uuid|bytes|varchar|rfc)-?\d+(?:array|id|_t|-[a-z]+)?$|^\d+-?(?:bits?|bytes?|digits?|chars?|characters?|days?|[mn]?s)$/i;
const IDENTIFIERS = /^[-&*!@:$]{0,2}[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[A-Za-z_][\w$]*)*/;

const PRONOUNCEABLE = /^(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}$/i;

/** Random text changes between upper case, lower case and digits far more often than words do. */
export function looksRandom(value: string): boolean {
  const parts = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const { length } = parts.join('');
  if (length < 8 || !/[a-z]/i.test(value)) return false;
  // Capitals are a word only by themselves, as in `new_EXTENSION_list`.
  const words = value.match(/[A-Z]?[a-z]+|(?<![A-Za-z\d])[A-Z]+(?![A-Za-z\d])/g) ?? [];
  const inWords = words.filter((word) => PRONOUNCEABLE.test(word)).join('').length;
  const changesOften = parts.length > length / 3.2;
  const isMixed =
    /\d/.test(value) || changesOften || /[a-z][A-Z]{2}.*[a-z]|[A-Z]{2}[a-z].*[A-Z]{2}/.test(value);
  return isMixed && inWords < length * (changesOften ? 0.7 : 0.5);
}

/** The name of a secret, as in `PASSWORD = "password"` or `"api_key": "OPENAI_API_KEY"`. */
const isName = (value: string): boolean =>
  /^(?:[A-Z]+(?:_[A-Z\d]+)+|PASSWORD|SECRET|TOKEN)$/.test(value)
    ? kindOfName(value) !== undefined
    : /^(?:(?:x-)?(?:api|access|auth|refresh|client)[-_ ]?)?(?:pass(?:word|wd)?|secret|token|key)$/i.test(
        value,
      );

export function isDummyValue(value: string): boolean {
  if (NOT_A_VALUE.has(value.toLowerCase()) || isName(value) || !/[\p{L}\d]/u.test(value)) return true;
  return value.search(SECRET_PLACEHOLDER) >= 0 || DUMMY_VALUES.some((pattern) => pattern.test(value));
}

/** An expression, or a name of several words. `hunter22` could be a variable too, but seldom is. */
function isCode(value: string, position: ValuePosition): boolean {
  if (/^[a-z_]{3,}=[^=]|^--[a-z]|^\/\^/.test(value)) return true;
  const [name = ''] = IDENTIFIERS.exec(value) ?? [];
  const rest = value.slice(name.length);
  // A generated password may have brackets too, but no words around them.
  if (/[()[\]{}<>,`]/.test(value))
    return (
      position === 'loose' ||
      !looksRandom(value) ||
      /[a-z_]{3}\d*[([<]|[([{<]["'\w.]{2,}(?:[)\]}>]|$)/.test(value)
    );
  if (name === '') return false;
  if (rest !== '') return /^(?:[!?]|[-+*/|][a-z_.]+)$/.test(rest) && /[_.]/.test(value);
  // As in `ana.lind84` and `Password1`.
  if (position === 'setting' && /[a-z]\d\d$|^[A-Z][a-z]+\d$/.test(value)) return false;
  const segments = name.split(/\??\.|->|::/);
  if (segments.length > 1)
    return !segments.some((part) => part.length >= 16 && !part.includes('_') && looksRandom(part));
  if (looksRandom(name) || /\d\d|\d[a-z]/.test(name)) return false;
  return /^\W|_|[a-z][A-Z]/.test(name) || kindOfName(name) !== undefined;
}

const isWord = (value: string): boolean => /^[\p{L}-]+$/u.test(value) && !looksRandom(value);

/** Letters with digits or symbols, which no word of a sentence has. */
const looksLikePassword = (value: string): boolean =>
  value.length >= 6 && !/\s/.test(value) && (looksRandom(value) || /\d|\w[!@#$%^&*]+\w/.test(value));

function isSecret(kind: NameKind, value: string, position: ValuePosition): boolean {
  if (value.length < 4 || isDummyValue(value)) return false;
  if (PATH.test(value) && !(/^\/[^.]+$/.test(value) && looksRandom(value))) return false;
  // A label or a message is not a password, as in `"password": "Enter a password"`.
  if (kind === 'password' && position === 'literal')
    return !/\s/.test(value) || !/pass(?:word|phrase)|[:.?]\s*$|^\W/i.test(value);
  if (/\s/.test(value) || VERSION.test(value) || TECHNICAL.test(value)) return false;
  if (position !== 'literal' && isCode(value, position)) return false;
  // Brackets mean a template or a subscript, unless they are among the many symbols of a generated salt.
  if (kind === 'possible') {
    const isTemplate = /[[\]{}]/.test(value) && new Set(value.match(/[!@#%^&~|]/g)).size <= 3;
    return value.length >= 10 && !isTemplate && looksRandom(value);
  }
  if (/^\d+$/.test(value)) return kind === 'password' || (value.length >= 6 && position !== 'loose');
  if (/^[\d.,_-]+$/.test(value)) return false;
  if (position === 'loose')
    return looksLikePassword(value) && (kind === 'password' || !/[/:]/.test(value) || looksRandom(value));
  if (position === 'setting' && isWord(value))
    return value.length >= 6 && !isDescription(value) && (kind === 'password' || value.length >= 10);
  return kind === 'password' || value.length >= 6;
}

/** Undefined if the value is not a secret. */
export function confidenceOf(kind: NameKind, value: string, position: ValuePosition): Confidence | undefined {
  const start = value.slice(0, 256);
  if (!isSecret(kind, start, position)) return undefined;
  return kind !== 'possible' && looksLikePassword(start) ? 'high' : 'likely';
}
