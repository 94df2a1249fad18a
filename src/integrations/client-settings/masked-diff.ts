import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { type JSONPath, visit } from 'jsonc-parser';
import { isSecretFlag, maskCommandPart } from '../../util/secrets/index.ts';

const MASK = '***';
const SHOWN_KEYS = new Set(['type', 'command', 'args', 'cwd', 'envFile', 'url']);

/** A comment may hold a whole server that was switched off. */
function maskComment(comment: string): string {
  return comment.replace(/[^\r\n]+/g, (line) =>
    maskCommandPart(
      line.replace(/"(?:[^"\\]|\\.)*"(\s*:)?/g, (quoted, colon) => (colon ? quoted : `"${MASK}"`)),
      MASK,
    ),
  );
}

/** Shows how each server is started, and no other text: the lines around them may hold the client's own keys. */
function mask(text: string, serversPath: JSONPath, shown: ReadonlySet<string>): string {
  const pieces: string[] = [];
  let position = 0;
  let previous = '';
  const put = (offset: number, length: number, replacement: string): void => {
    pieces.push(text.slice(position, offset), replacement);
    position = offset + length;
  };
  const onLiteral = (value: unknown, path: JSONPath): string | undefined => {
    const [, key] = serversPath.every((step, at) => path[at] === step) ? path.slice(serversPath.length) : [];
    if (value === null || typeof value === 'boolean' || shown.has(value as string)) return undefined;
    if (typeof value === 'number' && key !== 'env' && key !== 'headers' && key !== 'args') return undefined;
    const isHidden = !SHOWN_KEYS.has(String(key)) || (key === 'args' && isSecretFlag(previous));
    previous = String(value);
    const masked = isHidden ? MASK : maskCommandPart(previous, MASK);
    return masked === previous ? undefined : JSON.stringify(masked);
  };
  visit(
    text,
    {
      onArrayBegin: () => {
        previous = '';
      },
      onComment: (offset, length) => put(offset, length, maskComment(text.slice(offset, offset + length))),
      onLiteralValue(value, offset, length, _line, _column, pathOf) {
        const replacement = onLiteral(value, pathOf());
        if (replacement) put(offset, length, replacement);
      },
    },
    { allowTrailingComma: true },
  );
  return (pieces.join('') + text.slice(position)).replace(/\r\n?/g, '\n');
}

export interface DiffOptions {
  file: string;
  /** The keys that lead to the object of servers. */
  serversPath: JSONPath;
  /** Values that are known to be no secret, such as the proxy's own paths. */
  shown: string[];
}

/** A unified diff that is safe to paste into a bug report or a chat. */
export function maskedDiff(before: string, after: string, { file, serversPath, shown }: DiffOptions): string {
  if (before === after) return '';
  const [old = '', edited = ''] = [before, after].map((text) => mask(text, serversPath, new Set(shown)));
  return createTwoFilesPatch(file, file, old, edited, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}
