import {
  matchesIn,
  mergeSpans,
  overlaps,
  parseJson,
  replaceSpans,
  type Span,
  spanIndexAt,
  spanOf,
  toJsonText,
} from '../index.ts';
import { findSecrets } from './find-secrets.ts';
import { KnownSecrets } from './known-secrets.ts';
import { isSecretName, kindOfName } from './names.ts';
import { rewriteJson, type ValueNames } from './rewrite-json.ts';
import { SECRET_PLACEHOLDER } from './secret.ts';
import { confidenceOf } from './values.ts';

/** Text that cannot be an address, a path or a command. */
const CANNOT_BE_TARGET = /^(?:\w[\w+/=-]*|\w[\w!@#%^*?+=-]*|eyJ[\w.-]+|[\d -]+|[\sA-Za-z\d+/=]{200,})$/;
/** How many levels of JSON inside a JSON string are read as JSON. Deeper ones are read as text. */
const MAX_NESTED_JSON = 4;

export interface Mask {
  /** A text that is JSON stays JSON, and keeps every byte that is not part of a secret. */
  text(text: string): string;
  json<Value>(value: Value): Value;
}

export interface Redactor extends Mask {
  /** For approvals. It shows possible targets, which an attacker could otherwise hide by calling them passwords. */
  forReview: Mask;
  /** Hides every secret except those that appear in `shown`. */
  except(shown: string): Mask;
  /** The secrets found so far, in order. Each is hidden wherever it appears again. */
  readonly secrets: readonly string[];
  /** Adds the `secrets` of another redactor. */
  learn(secrets: readonly string[]): void;
}

function isSecretUnder(name: string, value: string): boolean {
  const kind = kindOfName(name);
  // A header's value has spaces, after its scheme or between its cookies.
  const credential = /(?:authorization|cookie)$/i.test(name) ? value.replace(/^\w+ |; /g, '') : value;
  return kind !== undefined && confidenceOf(kind, credential, 'literal') !== undefined;
}

/** Joins spans that touch too, so that the pieces of a long secret get one placeholder. */
function joinTouching(spans: Span[]): Span[] {
  const widened = spans.map(({ start, end }) => ({ start, end: end + 0.5 }));
  return mergeSpans(widened).map(({ start, end }) => ({ start, end: Math.floor(end) }));
}

/** The same secret always gets the same placeholder, so that it can still be traced from a result to a call. */
export function createRedactor(digest: (secret: string) => string): Redactor {
  const known = new KnownSecrets();
  const placeholderOf = (secret: string): string => `redacted-0${digest(secret).slice(0, 11)}`;

  function maskOf(staysVisible?: (secret: string) => boolean): Mask {
    function inText(text: string): string {
      const found = findSecrets(text);
      for (const secret of found) known.add(secret.text);
      const spans = known.findIn(text).concat(found);
      if (spans.length === 0) return text;
      const placeholders = matchesIn(text, SECRET_PLACEHOLDER).map(spanOf);
      const isNew = (span: Span): boolean => {
        const nearest = placeholders[spanIndexAt(placeholders, span.end - 1)];
        return !nearest || !overlaps(nearest, span);
      };
      const edits = joinTouching(spans.filter(isNew)).flatMap((span) => {
        const secret = text.slice(span.start, span.end);
        return staysVisible?.(secret) ? [] : { ...span, replacement: placeholderOf(secret) };
      });
      return replaceSpans(text, edits);
    }

    function inValue(value: string, { key, label }: ValueNames, nesting: number): string {
      const isSecret = staysVisible
        ? isSecretName(key) && isSecretUnder(key, value)
        : isSecretUnder(key, value) || isSecretUnder(label, value);
      if (!isSecret && !(isSecretUnder(label, value) && CANNOT_BE_TARGET.test(value)))
        return inAny(value, nesting + 1);
      // The token in `Bearer TOKEN` may come again by itself.
      for (const secret of findSecrets(`${label || key}: ${value}`)) known.add(secret.text);
      known.add(value);
      return placeholderOf(value);
    }

    function inJson(json: string, nesting: number): string {
      const rewrite = (): string => rewriteJson(json, (value, names) => inValue(value, names, nesting));
      const count = known.all.length;
      const redacted = rewrite();
      // A secret may appear before the key that identifies it, so the outermost call makes a second pass.
      return nesting === 0 && known.all.length > count ? rewrite() : redacted;
    }

    function inAny(text: string, nesting: number): string {
      const isJson =
        nesting < MAX_NESTED_JSON && /^\s*(?:\{\s*"|\[\s*["{[])/.test(text) && parseJson(text).ok;
      return isJson ? inJson(text, nesting) : inText(text);
    }

    return {
      text: (text) => inAny(text, 0),
      json: (value) => (value === undefined ? value : JSON.parse(inJson(toJsonText(value), 0))),
    };
  }

  return {
    ...maskOf(),
    forReview: maskOf((secret) => !CANNOT_BE_TARGET.test(secret)),
    except: (shown) => maskOf((secret) => shown.includes(JSON.stringify(secret).slice(1, -1))),
    secrets: known.all,
    learn(secrets) {
      for (const secret of secrets) known.add(secret);
    },
  };
}
