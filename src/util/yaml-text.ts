// Writes untrusted values as YAML, in ASCII, so that what is read is what was seen. The `yaml` package leaves
// invisible characters raw, and is too large for a page.

/** YAML has no surrogate pairs. */
function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  return character.length > 1 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;
}

/** A value on one line. It is JSON too, unless it has a character such as an emoji. */
export function inlineYaml(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/gu, escapeCharacter);
}

/** Such as `verify.data-leak`, which YAML cannot take for anything but text. */
const DOTTED_WORDS = /^[a-z]+\.[a-z-]+$/;

/** Records as the items of a list, each line after `indent`. Their keys must be plain words. */
export function yamlItems(records: object[], indent = ''): string {
  const items = records.map((record) => {
    const lines = Object.entries(record).flatMap(([key, value]) => {
      if (value === undefined) return [];
      return `${key}: ${typeof value === 'string' && DOTTED_WORDS.test(value) ? value : inlineYaml(value)}\n`;
    });
    return `${indent}- ${lines.join(`${indent}  `)}`;
  });
  return items.join('');
}
