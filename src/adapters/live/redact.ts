import { isRecord } from '../../core/json.ts';
import { matchesIn } from '../../core/text.ts';
import { findSecrets } from '../../guard/text/secrets.ts';

const SECRET_KEY =
  /(?:password|passwd|passphrase|secret|credentials?|authorization|cookie|(?:api|access|private|secret)[ _-]?key|(?:access|auth|api|refresh|bearer|session)[ _-]?token|^token|^pin)$/i;

/** Most texts fail this, which is quicker than looking closely. */
export const MAY_NAME_A_SECRET = /pass[wp]|secret|credential|authorization|cookie|key|token|"pin"/i;

const NAMED = `(?:password|passwd|passphrase|secret|(?:api|secret|access|private)[ _-]?key|(?:access|auth|api|refresh)[ _-]?token)`;

/** Where the guard wants to be sure before it holds a call, storage hides whatever may be a secret. */
const LIKELY_SECRETS = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----([^-][\s\S]{0,12000}?)(?:-----END|$)/g,
  /\b(?:Bearer|Basic) ((?=[a-z]{0,400}[A-Z\d])[\w.~+/=-]{12,4000})/g,
  /:\/\/[^\s:/@"]{1,200}:([^\s/@"]{1,200})@/g,
  /\b(eyJ[\w-]{10,4000}\.eyJ[\w-]{10,4000}\.[\w-]{0,4000})/g,
];
const NAMED_SECRETS = [
  new RegExp(String.raw`${NAMED}\\?["']? ?[=:] ?\\?["']([^"'\\\n]{4,400})`, 'gi'),
  new RegExp(String.raw`${NAMED} ?= ?([^\s"'\\,;&]{4,400})`, 'gi'),
  new RegExp(String.raw`^[\w \t-]{0,40}?${NAMED}: ([^\s"'\\]{6,400})[ \t\r]{0,9}$`, 'gim'),
];
const PLACEHOLDER = /^redacted-\d[\da-f]{11}$/;
/** Text that can be no address, path or command. */
const INERT = /^(?:\w[\w+/=-]*|eyJ[\w.-]+|[\d -]+|[\sA-Za-z\d+/=]{200,})$/;
const SHORTEST_REMEMBERED = 6;
const MOST_REMEMBERED = 500;

export interface Mask {
  text(text: string): string;
  /** Also hides whatever stands under a key such as `password`. */
  json<Value>(value: Value): Value;
}

export interface Redactor extends Mask {
  /** For what a person is to approve. An attacker could otherwise hide a target by calling it a password. */
  forReview: Mask;
  /** How many secrets it has met. It hides each of them wherever it meets it again. */
  readonly known: number;
  /** Meets secrets that were found elsewhere. */
  learn(secrets: string[]): void;
}

/** The same secret always gets the same placeholder, so that it can still be traced from a result to a call. */
export function createRedactor(digest: (secret: string) => string): Redactor {
  const known = new Set<string>();
  const placeholderOf = (secret: string): string => {
    if (secret.length >= SHORTEST_REMEMBERED && known.size < MOST_REMEMBERED) known.add(secret);
    return `redacted-0${digest(secret).slice(0, 11)}`;
  };

  function text(input: string, isForReview: boolean): string {
    if (input.length < SHORTEST_REMEMBERED) return input;
    const patterns = MAY_NAME_A_SECRET.test(input) ? [...LIKELY_SECRETS, ...NAMED_SECRETS] : LIKELY_SECRETS;
    const secrets = new Set<string>();
    for (const pattern of patterns)
      for (const [, secret = ''] of matchesIn(input, pattern)) secrets.add(secret);
    for (const secret of findSecrets(input)) {
      // A private key's heading is no secret, and shows what was there.
      if (!secret.text.startsWith('-----')) secrets.add(secret.text.replace(/\\[nrt].*|\\$/, ''));
    }
    for (const secret of known) if (input.includes(secret)) secrets.add(secret);
    if (secrets.size === 0) return input;
    const found = [...secrets].filter(
      (secret) => secret !== '' && !PLACEHOLDER.test(secret) && (!isForReview || INERT.test(secret)),
    );
    if (found.length === 0) return input;
    const escaped = found.sort((a, b) => b.length - a.length).map((secret) => secret.replace(/\W/g, '\\$&'));
    return input.replace(new RegExp(escaped.join('|'), 'g'), placeholderOf);
  }

  function maskOf(isForReview: boolean): Mask {
    const hide = (input: string): string => text(input, isForReview);
    function json(value: unknown, key = ''): unknown {
      if (Array.isArray(value)) return value.map((item) => json(item, key));
      if (isRecord(value))
        return Object.fromEntries(
          Object.entries(value).map(([name, item]) => [hide(name), json(item, name)]),
        );
      if (typeof value !== 'string' && typeof value !== 'number') return value;
      const isSecret = SECRET_KEY.test(key) && value !== '' && !PLACEHOLDER.test(String(value));
      return isSecret ? placeholderOf(String(value)) : typeof value === 'string' ? hide(value) : value;
    }
    return { text: hide, json: (value) => json(value) as typeof value };
  }

  return {
    ...maskOf(false),
    forReview: maskOf(true),
    learn: (secrets) => secrets.forEach(placeholderOf),
    get known() {
      return known.size;
    },
  };
}
