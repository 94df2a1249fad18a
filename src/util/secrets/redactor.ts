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
import { type Names, rewriteJson } from './rewrite-json.ts';
import { KnownSecrets } from './known-secrets.ts';
import { isSecretName, kindOfName } from './names.ts';
import { PLACEHOLDER } from './secret.ts';
import { confidenceOf } from './values.ts';

/** Text that can be no address, path or command. */
const INERT = /^(?:\w[\w+/=-]*|\w[\w!@#%^*?+=-]*|eyJ[\w.-]+|[\d -]+|[\sA-Za-z\d+/=]{200,})$/;
/** How often JSON inside a JSON string is read as JSON. Beyond that it is read as text. */
const MOST_LAYERS = 4;

export interface Mask {
  /** A text that is JSON stays JSON, and keeps every byte that is no secret. */
  text(text: string): string;
  json<Value>(value: Value): Value;
}

export interface Redactor extends Mask {
  /** For what a person is to approve. An attacker could otherwise hide a target by calling it a password. */
  forReview: Mask;
  /** Hides every secret but those that `shown` has in clear. */
  except(shown: string): Mask;
  /** Those that it has met, in order. It hides each of them wherever it meets it again. */
  readonly secrets: readonly string[];
  /** Takes over the `secrets` of another redactor. */
  learn(secrets: readonly string[]): void;
}

function isSecretUnder(name: string, value: string): boolean {
  const kind = kindOfName(name);
  // A header's value has spaces, after its scheme or between its cookies.
  const judged = /(?:authorization|cookie)$/i.test(name) ? value.replace(/^\w+ |; /g, '') : value;
  return kind !== undefined && confidenceOf(kind, judged, 'literal') !== undefined;
}

/** Joins spans that touch too, so that the pieces of a long secret get one placeholder. */
function joined(spans: Span[]): Span[] {
  return mergeSpans(spans.map(({ start, end }) => ({ start, end: end + 0.5 }))).map(({ start, end }) => ({
    start,
    end: Math.floor(end),
  }));
}

/** The same secret always gets the same placeholder, so that it can still be traced from a result to a call. */
export function createRedactor(digest: (secret: string) => string): Redactor {
  const known = new KnownSecrets();
  const placeholderOf = (secret: string): string => `redacted-0${digest(secret).slice(0, 11)}`;

  function maskOf(staysInClear?: (secret: string) => boolean): Mask {
    function inText(text: string): string {
      const found = findSecrets(text);
      for (const secret of found) known.add(secret.text);
      const spans = known.findIn(text).concat(found);
      if (spans.length === 0) return text;
      const placeholders = matchesIn(text, PLACEHOLDER).map(spanOf);
      const isNew = (span: Span): boolean => {
        const nearest = placeholders[spanIndexAt(placeholders, span.end - 1)];
        return !nearest || !overlaps(nearest, span);
      };
      const edits = joined(spans.filter(isNew)).flatMap((span) => {
        const secret = text.slice(span.start, span.end);
        return staysInClear?.(secret) ? [] : { ...span, replacement: placeholderOf(secret) };
      });
      return replaceSpans(text, edits);
    }

    function inValue(value: string, { key, label }: Names, layer: number): string {
      const isSecret = staysInClear
        ? isSecretName(key) && isSecretUnder(key, value)
        : isSecretUnder(key, value) || isSecretUnder(label, value);
      if (!isSecret && !(isSecretUnder(label, value) && INERT.test(value))) return inAny(value, layer + 1);
      // The token in `Bearer TOKEN` may come again by itself.
      for (const secret of findSecrets(`${label || key}: ${value}`)) known.add(secret.text);
      known.add(value);
      return placeholderOf(value);
    }

    function inJson(json: string, layer: number): string {
      const rewrite = (): string => rewriteJson(json, (value, names) => inValue(value, names, layer));
      const count = known.all.length;
      const redacted = rewrite();
      // A secret may come before the place that names it. The outermost layer goes back for all.
      return layer === 0 && known.all.length > count ? rewrite() : redacted;
    }

    function inAny(text: string, layer: number): string {
      const isJson = layer < MOST_LAYERS && /^\s*(?:\{\s*"|\[\s*["{[])/.test(text) && parseJson(text).ok;
      return isJson ? inJson(text, layer) : inText(text);
    }

    return {
      text: (text) => inAny(text, 0),
      json: (value) => (value === undefined ? value : JSON.parse(inJson(toJsonText(value), 0))),
    };
  }

  return {
    ...maskOf(),
    forReview: maskOf((secret) => !INERT.test(secret)),
    except: (shown) => maskOf((secret) => shown.includes(JSON.stringify(secret).slice(1, -1))),
    secrets: known.all,
    learn(secrets) {
      for (const secret of secrets) known.add(secret);
    },
  };
}
