import { wordSet } from '../index.ts';

/**
 * What a name says about its value.
 * - `password`: a person may have chosen it, so it can be a word or a sentence.
 * - `key`: a machine made it, so it has no spaces.
 * - `possible`: the name has other uses too, so the value counts only if it looks random.
 */
export type NameKind = 'password' | 'key' | 'possible';

/** Every name of a secret contains one of these. */
export const SECRET_NAME_PART =
  /pass|pwd?|psk|secret|token|key|cred|auth|cookie|pin\b|pat\b|jwt|salt|pepper|mnemonic|phrase|sess|contrase|kennwort|senha/i;

const PASSWORD =
  /(?:pass(?:word|wort|wd|phrase|code)s?|(?:db|ssh|user|admin|root|smtp|mail|ftp|store|key|require)(?:pass|pwd?))$|^(?:psk|bindpw|mnemonic|contrase[nñ]a|kennwort|senha|passe)$/;
const SHORT_FOR_PASSWORD = wordSet('pass pwd pw pin');
const KEY =
  /(?:secrets?|credentials?|(?:api|access|secret|private|auth|app|master)keys?)$|^(?:authorization|cookie|creds|jwt|masterauth)$/;
const POSSIBLE = wordSet('auth pat salt pepper sessionid phpsessid jsessionid cookies');

/** Words that may follow the name without changing what it is, as in `SECRET_KEY_BASE`. */
const SUFFIXES =
  wordSet(`base prod production dev staging test live old new current value val b base hex raw plain
  plaintext text string str data pem confirm confirmation again v`);
/** Words that make it the name of something about a secret, as in `PASSWORD_FILE`. */
const ABOUT =
  wordSet(`file path dir name names id ids url uri type kind count length len size index idx ref arn
  field label prefix header env var version format algorithm fingerprint sha usage limit at ttl`);
const BEFORE_SECRET_KEY =
  wordSet(`api access private priv secret encryption encrypt decryption signing master license
  licence client app application auth ssh hmac aes crypto cipher account subscription service shared webhook deploy
  admin consumer jwt recovery unseal role`);
const BEFORE_PLAIN_KEY =
  wordSet(`public pub publishable primary foreign sort cache partition idempotency unique row
  object hash map lookup group routing host issue project translation`);
const BEFORE_PLAIN_TOKEN =
  wordSet(`page next prev previous continuation cursor pagination sync max min num public
  cancel cancellation eos bos pad unk sep cls mask stop start end first last special per input output prompt`);
const BEFORE_PASSWORD =
  wordSet(`db database mysql postgres pg mongo redis smtp mail email imap ftp sftp ssh ldap proxy
  admin root user login auth account wifi vpn keystore card sim sudo become`);

const wordsOf = (name: string): string[] =>
  (name.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu) ?? []).map((word) => word.toLowerCase());

/** As environment variables are written. */
export const isUpperCaseName = (name: string): boolean => /^[A-Z_][A-Z\d_]*$/.test(name);

function kindOfWord(word: string, before: string, isVariable: boolean): NameKind | undefined {
  if (PASSWORD.test(word) || (word === 'phrase' && /^(?:pass|seed|recovery|secret)$/.test(before)))
    return 'password';
  // A compiler has a `first_pass` too.
  if (SHORT_FOR_PASSWORD.has(word))
    return BEFORE_PASSWORD.has(before) || before === '' || isVariable ? 'password' : 'possible';
  if (KEY.test(word)) return 'key';
  if (word.endsWith('token')) return BEFORE_PLAIN_TOKEN.has(before) ? undefined : 'key';
  if (word === 'tokens' || word === 'key' || word === 'keys') {
    if (BEFORE_PLAIN_KEY.has(before) || BEFORE_PLAIN_TOKEN.has(before)) return undefined;
    return BEFORE_SECRET_KEY.has(before) ? 'key' : 'possible';
  }
  return POSSIBLE.has(word) ? 'possible' : undefined;
}

/** Reads a name in any style: `DB_PASS`, `clientSecret`, `x-api-key`, `spring.datasource.password`. */
export function kindOfName(name: string): NameKind | undefined {
  if (name.length > 200 || !SECRET_NAME_PART.test(name)) return undefined;
  const words = wordsOf(name);
  while (words.length > 1 && SUFFIXES.has(words.at(-1) ?? '')) words.pop();
  const isVariable = isUpperCaseName(name);
  const kinds = words.map((word, index) => kindOfWord(word, words[index - 1] ?? '', isVariable));
  if (kinds.at(-1) || ABOUT.has(words.at(-1) ?? '')) return kinds.at(-1);
  // As in `API_KEY_BILLING`.
  return kinds.some((kind) => kind === 'password' || kind === 'key') ? 'possible' : undefined;
}

/** True for `password` and `api_key`, and false for a name with other uses, such as `key`. */
export function isSecretName(name: string): boolean {
  const kind = kindOfName(name);
  return kind === 'password' || kind === 'key';
}

/** A table or a tool whose whole content is secret, such as `api_keys` or `get_credentials`. */
export function namesSecretSource(name: string): boolean {
  if (/tokens$/i.test(name)) return kindOfName(name) !== undefined;
  return /(?:secret|pass(?:word|wd|phrase)|credential|token|key)s?$/i.test(name) && isSecretName(name);
}

/** An environment variable whose value is not known, so that its name must decide. */
export function isSecretVariable(name: string): boolean {
  if (/^(?:key|pwd|pw|pin)$/i.test(name)) return false;
  return kindOfName(name) !== undefined || /(?:^|_)(?:database_url|dsn|connection_string)$/i.test(name);
}
