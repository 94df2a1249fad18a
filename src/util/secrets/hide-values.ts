/**
 * Returns a function that replaces each of `values` in a text. Use it for secrets that were configured, such as a
 * target's token, and so need not be recognized by their shape.
 */
export function createValueHider(
  values: readonly string[],
  replacement: string,
  { ignoreCase = false } = {},
): (text: string) => string {
  // The longest goes first, because one value may contain another.
  const alternatives = values
    .toSorted((a, b) => b.length - a.length)
    .map((value) => value.replace(/\W/g, '\\$&'));
  const pattern = new RegExp(alternatives.join('|') || '(?!)', ignoreCase ? 'gi' : 'g');
  return (text) => text.replace(pattern, replacement);
}
