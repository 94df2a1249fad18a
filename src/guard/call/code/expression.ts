/** Stands for text that is only known when the code runs. */
export const UNKNOWN = '$X';

/** Something that went into a value. A `path` is a home or system path that the code names. */
export type Origin = `${'file' | 'secret' | 'path' | 'download' | 'decoded'}:${string}`;

/** What is known of an expression's value without running the code. */
export interface Expression {
  /** Each text that it may be. */
  texts: readonly string[];
  origins: readonly Origin[];
  /** The full name of the module, function or object, such as `os.path`. */
  name?: string;
  items?: readonly Expression[];
  fields?: ReadonlyMap<string, Expression>;
  /** The values that it is one of, as for a loop's variable. */
  choices?: readonly Expression[];
}

/** An assignment to a property is a call whose name ends in `=`. */
export interface Call {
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

export function originsOf(parts: readonly Expression[]): Origin[] {
  const origins = new Set<Origin>();
  for (const part of parts)
    for (const origin of part.origins) if (origins.size < MAX_CHOICES) origins.add(origin);
  return [...origins];
}

export function textsOf(origins: readonly Origin[], kind: string): string[] {
  return origins
    .filter((origin) => origin.startsWith(`${kind}:`))
    .map((origin) => origin.slice(kind.length + 1));
}

export const literal = (text: string): Expression => ({
  texts: [text],
  origins: SYSTEM_PATH.test(text) ? [`path:${text}`] : [],
});

/** An unknown value that was made from these. */
export const madeFrom = (parts: readonly Expression[]): Expression => ({
  texts: [UNKNOWN],
  origins: originsOf(parts),
});
export const NOTHING = madeFrom([]);

function limited(texts: readonly string[]): string[] {
  const distinct = [...new Set(texts)];
  const kept = distinct.filter((text) => text.length <= MAX_TEXT_LENGTH).slice(0, MAX_CHOICES);
  return kept.length === distinct.length || kept.includes(UNKNOWN) ? kept : [...kept, UNKNOWN];
}

export function oneOf(values: readonly Expression[]): Expression {
  if (values.length <= 1) return values[0] ?? NOTHING;
  const choices = values.flatMap((value) => value.choices ?? value).slice(0, MAX_CHOICES);
  const texts = limited(values.flatMap((value) => value.texts));
  return { texts, origins: originsOf(values), choices, name: values.find((value) => value.name)?.name };
}

export const elementOf = (list: Expression): Expression => (list.items ? oneOf(list.items) : list);

function combine(
  left: Expression,
  right: Expression,
  join: (left: string, right: string) => string,
): Expression {
  // Pairing every choice on both sides would take too long, so the right side then counts as unknown.
  const rights = left.texts.length * right.texts.length > MAX_CHOICES * 2 ? [UNKNOWN] : right.texts;
  const texts = limited(left.texts.flatMap((text) => rights.map((other) => join(text, other))));
  return { texts, origins: originsOf([left, right]) };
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
    const next = (): string => (index < MAX_CHOICES ? args[index++]?.texts[0] : undefined) ?? UNKNOWN;
    return text.replace(PLACEHOLDER, next);
  });
  return { texts: limited(texts), origins: originsOf([template, ...args]) };
}
