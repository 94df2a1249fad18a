import { kindOfName } from './names.ts';
import { HIDDEN_SECRET } from './secret.ts';

const WORD = /[\p{L}\p{N}][\p{L}\p{N}_+-]{4,}[\p{L}\p{N}]/gu;
/** In lower case but for its first letter, or two short ones, as in "follow-up". */
const ORDINARY_WORD = /^(?:\p{L}\p{Ll}{0,15}|\p{L}\p{Ll}{0,5}-\p{Ll}{1,4})$/u;
/** Text between spaces. Letters of scripts with no case, which may use no spaces, are left as they are. */
const RUN = /[^\s\p{Lo}]+/gu;
/** Opening punctuation and a `name=`, then the value, then closing punctuation. */
const PARTS =
  /^([("'“‘`[]{0,4}(?:-{0,2}([A-Za-z_][\w-]{0,60})["']?[=:]["']?)?)(.*?)([)"'”’`\].,;:?]{0,4})$/su;
const ADDRESS = /:\/\/|^\[\w+\]\/|^[\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)+$/i;
/** A symbol between letters or digits, or a letter beside a digit: `p@ss!word`, `Tr0ub.4dor`. */
const PASSWORD_LIKE = /[\p{L}\d][!@#$%^&*~?]{1,8}[\p{L}\d]|\p{L}\d|\d\p{L}|^[@$]\p{L}.*[!#$%]$/u;

/**
 * For prose that may hold a secret of no known format or name. It hides each word of six or more characters that
 * is neither an ordinary word, nor one of `known`, nor the name before a hidden value.
 */
export function hideUnusualWords(text: string, known: ReadonlySet<string>): string {
  const hideWords = (part: string): string =>
    part.replace(WORD, (word) => (ORDINARY_WORD.test(word) || known.has(word) ? word : HIDDEN_SECRET));

  function hideRun(run: string): string {
    const [, start = '', name = '', value = '', end = ''] = PARTS.exec(run) ?? [];
    const isName = /^(?:[A-Z]+(?:_[A-Z]+)+|[a-z_-]+)$/.test(name) || (kindOfName(name) && !/\d/.test(name));
    const [kept, rest] = name && !isName ? ['', start + value] : [start, value];
    const isExempt =
      known.has(rest) || rest.includes(HIDDEN_SECRET) || ADDRESS.test(run) || ADDRESS.test(rest);
    const isPassword = rest.length >= 6 && !isExempt && PASSWORD_LIKE.test(rest);
    const shown =
      name && isName && (value.includes(HIDDEN_SECRET) || kindOfName(name)) ? kept : hideWords(kept);
    return shown + (isPassword ? HIDDEN_SECRET : hideWords(rest)) + end;
  }

  return text.replace(RUN, hideRun);
}
