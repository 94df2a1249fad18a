import type { Ruling } from '../../src/sessions/index.ts';

/** Quotes a value in ASCII, so that what is pasted is what was seen. YAML has no surrogate pairs. */
function quoted(value: unknown): string {
  return JSON.stringify(value).replace(
    /[^ -~]/gu,
    (character) => `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`,
  );
}

/** Writes exceptions as a section of `mantlet.yaml`. */
export function exceptionsYaml(exceptions: NonNullable<Ruling['exceptions']>): string {
  const entries = exceptions.map(({ rule, tool, argument, value, args }) => {
    const fields = Object.entries({ tool, argument, value, args, reason: 'Say why this is safe' });
    const lines = fields.flatMap(([key, text]) =>
      text === undefined ? [] : `      ${key}: ${quoted(text)}\n`,
    );
    return `    - rule: ${rule}\n${lines.join('')}`;
  });
  return `guard:\n  exceptions:\n${entries.join('')}`;
}
