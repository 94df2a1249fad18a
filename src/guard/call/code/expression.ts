/** The placeholder for text that is only known when the code runs. */
export const UNKNOWN_TEXT = '$X';

/** Something that went into a value. A `path` is a home or system path that the code names. */
export type ValueSource = `${'file' | 'secret' | 'path' | 'download' | 'decoded'}:${string}`;

/** What is known of an expression's value without running the code. */
export interface Expression {
  /** Each text that it may be. */
  texts: readonly string[];
  sources: readonly ValueSource[];
  /** The full name of the module, function or object, such as `os.path`. */
  name?: string;
  items?: readonly Expression[];
  fields?: ReadonlyMap<string, Expression>;
  /** The values that it is one of, as for a loop's variable. */
  choices?: readonly Expression[];
}

/** An assignment to a property is a call whose name ends in `=`. */
export interface CodeCall {
  name: string;
  receiver: Expression;
  args: readonly Expression[];
  /** Keyword arguments, and the fields of objects that are passed. */
  options: ReadonlyMap<string, Expression>;
}

const MAX_CHOICES = 32;
const MAX_TEXT_LENGTH = 20_000;
const SYSTEM_PATH =
  /^(?:~|\/(?:home|Users|root|etc|var|usr|opt|srv|mnt|data|boot)|[A-Z]:)(?:[/\\][^\n]{0,200})?$/;
const PLACEHOLDER = /%[sdr]|\{\w*\}/g;

export function sourcesOf(parts: readonly Expression[]): ValueSource[] {
  return [...new Set(parts.flatMap((part) => part.sources))].slice(0, MAX_CHOICES);
}

export function sourcesOfKind(sources: readonly ValueSource[], kind: string): string[] {
  return sources
    .filter((source) => source.startsWith(`${kind}:`))
    .map((source) => source.slice(kind.length + 1));
}

export const stringValue = (text: string): Expression => ({
  texts: [text],
  sources: SYSTEM_PATH.test(text) ? [`path:${text}`] : [],
});

/** An unknown value that was made from these. */
export const madeFrom = (parts: readonly Expression[]): Expression => ({
  texts: [UNKNOWN_TEXT],
  sources: sourcesOf(parts),
});
export const UNKNOWN_VALUE = madeFrom([]);

function limited(texts: readonly string[]): string[] {
  const distinct = [...new Set(texts)];
  const kept = distinct.filter((text) => text.length <= MAX_TEXT_LENGTH).slice(0, MAX_CHOICES);
  return kept.length === distinct.length || kept.includes(UNKNOWN_TEXT) ? kept : [...kept, UNKNOWN_TEXT];
}

export function anyOf(values: readonly Expression[]): Expression {
  if (values.length <= 1) return values[0] ?? UNKNOWN_VALUE;
  const choices = values.flatMap((value) => value.choices ?? value).slice(0, MAX_CHOICES);
  const texts = limited(values.flatMap((value) => value.texts));
  return { texts, sources: sourcesOf(values), choices, name: values.find((value) => value.name)?.name };
}

export const elementOf = (list: Expression): Expression => (list.items ? anyOf(list.items) : list);

function combine(
  left: Expression,
  right: Expression,
  join: (left: string, right: string) => string,
): Expression {
  // Pairing every choice on both sides would take too long, so the right side then counts as unknown.
  const rights = left.texts.length * right.texts.length > MAX_CHOICES * 2 ? [UNKNOWN_TEXT] : right.texts;
  const texts = limited(left.texts.flatMap((text) => rights.map((other) => join(text, other))));
  return { texts, sources: sourcesOf([left, right]) };
}

export function add(left: Expression, right: Expression): Expression {
  if (!left.items) return combine(left, right, (a, b) => a + b);
  return { ...madeFrom([left, right]), items: [...left.items, ...(right.items ?? [right])].slice(0, 200) };
}

export function joinPath(left: Expression, right: Expression, restartsAtRoot = true): Expression {
  const joined = combine(left, right, (a, b) => (restartsAtRoot && b.startsWith('/') ? b : `${a}/${b}`));
  return { ...joined, name: 'pathlib.Path' };
}

export function format(template: Expression, args: readonly Expression[]): Expression {
  const texts = template.texts.map((text) => {
    let index = 0;
    const next = (): string => (index < MAX_CHOICES ? args[index++]?.texts[0] : undefined) ?? UNKNOWN_TEXT;
    return text.replace(PLACEHOLDER, next);
  });
  return { texts: limited(texts), sources: sourcesOf([template, ...args]) };
}
