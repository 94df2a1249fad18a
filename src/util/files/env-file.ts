import { SIZE_LIMITS } from './limits.ts';
import { nameOf, readText } from './read-file.ts';
import { warn } from './warn.ts';

// Node's `parseEnv` has the same syntax, but in Node 20 a line of spaces, an indented comment or a line with no `=`
// silently costs the variable after it.

export interface Variable {
  name: string;
  value: string;
  /** `file:line`. */
  place: string;
}

const ASSIGNMENT = /^(?:export\s+)?([^\s=][^=]*)=(.*)$/s;

/** `rest` starts after the `=`, and is the end of line `index`. A value in quotes may take further lines. */
function valueIn(
  rest: string,
  lines: string[],
  index: number,
): { value: string; end: number; doubt?: string } {
  const start = rest.trimStart();
  const quote = /^["'`]/.exec(start)?.[0];
  if (quote === undefined) {
    const [value = ''] = start.split('#', 1);
    const isCut = /^[^#]*[^\s#]#|^#\S/.test(rest);
    return {
      value: value.trim(),
      end: index,
      doubt: isCut ? 'ends at its #. Put it in quotes to keep the rest' : undefined,
    };
  }
  const parts = [start.slice(1)];
  while (!parts.at(-1)?.includes(quote) && index + parts.length < lines.length)
    parts.push(lines[index + parts.length] ?? '');
  const [inside = '', ...after] = parts.join('\n').split(quote);
  if (after.length === 0)
    return { value: start.trimEnd(), end: index, doubt: `has no closing ${quote}. Add one` };
  return {
    value: quote === '"' ? inside.replaceAll('\\n', '\n') : inside,
    end: index + parts.length - 1,
    doubt: /^\s*(?:#|$)/.test(after.join(quote))
      ? undefined
      : `ends at the next ${quote}, and what follows is left out. Put it in another kind of quotes`,
  };
}

/** No warning quotes a value or a stray line, since either may be a secret. */
export function variablesIn(file: string, text: string): Variable[] {
  const lines = text.split(/\r\n?|\n/);
  const variables = new Map<string, Variable>();
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]?.trimStart() ?? '';
    if (line === '' || line.startsWith('#')) continue;
    const place = `${file}:${index + 1}`;
    const [, written, rest = ''] = ASSIGNMENT.exec(line) ?? [];
    if (written === undefined) {
      warn(place, `line ${index + 1} is not NAME=VALUE, and is left out.`);
      continue;
    }
    const name = written.trim();
    const isName = /^[\w.-]+$/.test(name);
    const { value, end, doubt } = valueIn(rest, lines, index);
    const earlier = variables.get(name);
    if (!isName) warn(place, `what stands before the = on line ${index + 1} is no name. Write NAME=VALUE.`);
    else if (doubt) warn(place, `the value of ${name} ${doubt}.`);
    else if (earlier && earlier.value !== value)
      warn(place, `${name} is also set at ${earlier.place}, and the last one counts. Remove one.`);
    variables.set(name, { name, value, place });
    index = end;
  }
  return [...variables.values()];
}

export async function readEnvFile(file: string): Promise<Variable[]> {
  return variablesIn(nameOf(file), await readText(file, SIZE_LIMITS.environment));
}
