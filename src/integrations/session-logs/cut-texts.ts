/** Cutting a shorter text out of another could break an address in it. */
const MIN_CUT_LENGTH = 40;

/** Removes the texts that the guard already has. A script's output repeats the results of the calls in it. */
export function withoutKnownTexts(text: string, known: string[]): string {
  if (known.some((part) => part.trim() === text.trim())) return '';
  return known
    .filter(({ length }) => length >= MIN_CUT_LENGTH)
    .flatMap((part) => [part, JSON.stringify(part).slice(1, -1)])
    .reduce((rest, part) => rest.replaceAll(part, '\n'), text)
    .trim();
}
