import { type JSONPath, type JSONVisitor, visit } from 'jsonc-parser';
import { replaceSpans, type Span } from '../../util/index.ts';
import { isSecretFlag, maskCommandPart } from '../../util/secrets/index.ts';

const MASK = '***';
/** The fields that say how and when a program is started, and two common settings. Other text may be a key. */
const SHOWN_FIELDS = new Set<unknown>([
  'type',
  'command',
  'args',
  'cwd',
  'envFile',
  'url',
  'matcher',
  'model',
  'theme',
]);
const FIELDS_WITH_SECRET_NUMBERS = new Set<unknown>(['env', 'headers', 'args']);

export interface DiffMasking {
  /** If a path leads into an entry that starts a program, returns the entry's field, such as `args`. */
  fieldAt(path: JSONPath): unknown;
  /** Values that are known not to be secret, such as Mantlet's own paths. */
  publicValues: unknown[];
  context?: DiffStyle['context'];
}

/** A comment may hold a whole entry that was switched off. */
function maskComment(comment: string): string {
  const maskValue = (quoted: string, colon?: string): string => (colon ? quoted : `"${MASK}"`);
  return comment.replace(/[^\r\n]+/g, (line) =>
    maskCommandPart(line.replace(/"(?:[^"\\]|\\.)*"(\s*:)?/g, maskValue), MASK),
  );
}

export function maskJsonc(text: string, { fieldAt, publicValues }: DiffMasking): string {
  const edits: (Span & { replacement: string })[] = [];
  let previous = '';
  const replace = (start: number, length: number, replacement: string) =>
    edits.push({ start, end: start + length, replacement });
  const visitor: JSONVisitor = {
    onArrayBegin() {
      previous = '';
    },
    onComment: (offset, length) => replace(offset, length, maskComment(text.slice(offset, offset + length))),
    onLiteralValue(value, offset, length, _line, _column, pathOf) {
      const field = fieldAt(pathOf());
      if (value === null || typeof value === 'boolean' || publicValues.includes(value)) return;
      if (typeof value === 'number' && !FIELDS_WITH_SECRET_NUMBERS.has(field)) return;
      const isHidden = !SHOWN_FIELDS.has(field) || (field === 'args' && isSecretFlag(previous));
      previous = String(value);
      const masked = isHidden ? MASK : maskCommandPart(previous, MASK);
      if (masked !== previous) replace(offset, length, JSON.stringify(masked));
    },
  };
  visit(text, visitor, { allowTrailingComma: true });
  return replaceSpans(text, edits);
}

export interface DiffStyle {
  mask(text: string): string;
  /** How many unchanged lines are shown around a change. */
  context?: number;
}

/** Returns a unified diff that is safe to paste into a bug report or a chat. */
export async function maskedDiff(file: string, texts: [string, string], { mask, context = 3 }: DiffStyle) {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { context, headerOptions: FILE_HEADERS_ONLY };
  const [before = '', after = ''] = texts.map((text) => mask(text).replace(/\r\n?/g, '\n'));
  return createTwoFilesPatch(file, file, before, after, undefined, undefined, options);
}
