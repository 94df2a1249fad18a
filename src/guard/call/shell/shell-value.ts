import type { Input } from '../operation.ts';

/** An argument, a variable's value, or what passes through a pipe. */
export interface ShellValue {
  text: string;
  /** Some or all of it is only known when the command runs. */
  isPartial: boolean;
  inputs: readonly Input[];
  /** Globs that cover the paths it lists, as for the output of `find`. */
  paths?: readonly string[];
  /** What is read from it, if it is a process substitution. */
  pipe?: ShellValue;
}

export const literal = (text: string): ShellValue => ({ text, isPartial: false, inputs: [] });
export const partial = (text: string, inputs: readonly Input[]): ShellValue => ({
  text,
  isPartial: true,
  inputs,
});
export const EMPTY = literal('');

/** What a command prints, when only its inputs are known. */
export function outputOf(command: string, inputs: readonly Input[] = []): ShellValue {
  return partial('', [{ kind: 'output', text: command }, ...inputs]);
}

/** How many of the first arguments match a pattern. */
export function countLeading(args: readonly ShellValue[], pattern: RegExp): number {
  const end = args.findIndex(({ text }) => !pattern.test(text));
  return end < 0 ? args.length : end;
}

export function mergeInputs(sources: readonly Partial<Pick<ShellValue, 'inputs'>>[]): Input[] {
  if (sources.every(({ inputs }) => !inputs?.length)) return [];
  const all = sources.flatMap(({ inputs }) => inputs ?? []);
  return [...new Map(all.map((input) => [`${input.kind} ${input.isLogin} ${input.text}`, input])).values()];
}

export function join(pieces: readonly ShellValue[], separator = ''): ShellValue {
  if (pieces.length <= 1) return pieces[0] ?? EMPTY;
  return {
    text: pieces.map(({ text }) => text).join(separator),
    isPartial: pieces.some(({ isPartial }) => isPartial),
    inputs: mergeInputs(pieces),
  };
}

/** Splits at white space and at any of `separators`, as the shell does with an unquoted expansion. */
export function split(data: ShellValue, separators = ''): ShellValue[] {
  let spaced = data.text;
  for (const separator of new Set(separators)) spaced = spaced.replaceAll(separator, ' ');
  return spaced.split(/\s+/).map((text) => ({ text, isPartial: data.isPartial, inputs: data.inputs }));
}

/** The items that `xargs` or `read` takes from its input. If they are not known, it returns `placeholder`. */
export function itemsOf(stream: ShellValue, placeholder: string): ShellValue[] {
  if (stream.paths)
    return stream.paths.map((text) => ({ text, isPartial: text.includes('$'), inputs: stream.inputs }));
  return stream.isPartial ? [partial(placeholder, stream.inputs)] : split(stream).filter(({ text }) => text);
}
