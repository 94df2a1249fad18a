import { existsSync } from 'node:fs';
import { matchesIn } from '../index.ts';
import { SIZE_LIMITS } from './limits.ts';
import { inputName } from './paths.ts';
import { readText } from './read-file.ts';
import { warn } from './warn.ts';

// Node's `parseEnv` has the same syntax, but in Node 20 it silently loses the variable that follows a line of spaces,
// an indented comment or a line with no `=`. Neither it nor dotenv reports a line that it skips or cuts short.

export type Environment = Record<string, string | undefined>;

/** `place` is `file:line`. */
type Variable = { name: string; value: string; place: string };

/** One line that is not blank or a comment, or several lines if a quoted value spans them. */
const ENTRY =
  /(?<![^\n])[^\S\n]*(?=[^\s#])(?:(?:export[^\S\n]+)?(?<name>[^\s=][^=\n]*)=(?:[^\S\n]*(?<quoted>"[^"]*"|'[^']*'|`[^`]*`))?)?(?<rest>[^\n]*)/g;

/** Only these names may be written in lower case. Others are the user's own, and their case may matter. */
const KNOWN_PREFIX = /^(?:MANTLET|OPENAI|ANTHROPIC|DEEPSEEK|OLLAMA)_/;

function parseValue(quoted: string | undefined, rest: string): [value: string, problem: string | false] {
  if (quoted) {
    const [quote, inside] = [quoted[0], quoted.slice(1, -1)];
    const problem = `ends at the next ${quote}, and what follows is ignored. Put it in another kind of quotes`;
    return [quote === '"' ? inside.replaceAll('\\n', '\n') : inside, !/^\s*(?:#|$)/.test(rest) && problem];
  }
  const written = rest.trim();
  if (/^["'`]/.test(written)) return [written, `has no closing ${written[0]}. Add one`];
  const isCut = /^[^#]*[^\s#]#|^#\S/.test(rest);
  return [written.replace(/#.*/s, '').trim(), isCut && 'ends at its #. Put it in quotes to keep the rest'];
}

/** No warning quotes a value or a stray line, since either may be a secret. */
export function parseEnvFile(file: string, written: string): Variable[] {
  const text = written.replace(/\r\n?/g, '\n');
  const variables = new Map<string, Variable>();
  let [line, counted] = [1, 0];
  for (const { index, groups = {} } of matchesIn(text, ENTRY)) {
    line += text.slice(counted, index).split('\n').length - 1;
    counted = index;
    const [place, name] = [`${file}:${line}`, groups.name?.trim()];
    if (name === undefined) {
      warn(place, `line ${line} is not NAME=VALUE, and is ignored.`);
      continue;
    }
    const [value, problem] = parseValue(groups.quoted, groups.rest ?? '');
    const earlier = variables.get(name);
    if (!/^[\w.-]+$/.test(name)) warn(place, `invalid variable name on line ${line}. Write NAME=VALUE.`);
    else if (problem) warn(place, `the value of ${name} ${problem}.`);
    else if (earlier && earlier.value !== value)
      warn(place, `${name} is also set at ${earlier.place}, and the last one counts. Remove one.`);
    variables.set(name, { name, value, place });
  }
  return [...variables.values()];
}

export async function readEnvFile(file: string): Promise<Variable[]> {
  return parseEnvFile(inputName(file), await readText(file, SIZE_LIMITS.environment));
}

/** The variables of `.env` in the working folder, overridden by those of the process. */
export async function readEnvironment(): Promise<Environment> {
  // A Python virtual environment is often a folder named .env.
  const variables = existsSync('.env') && !existsSync('.env/.') ? await readEnvFile('.env') : [];
  const values = new Map(variables.map(({ name, value }) => [name, value]));
  for (const { name, value, place } of variables) {
    const upperCase = name.toUpperCase();
    if (upperCase === name || !KNOWN_PREFIX.test(upperCase)) continue;
    if (values.has(upperCase)) {
      warn(place, `${name} is ignored, since ${upperCase} is set too. Remove one.`);
    } else {
      warn(place, `${name} is read as ${upperCase}.`);
      values.set(upperCase, value);
    }
  }
  return { ...Object.fromEntries(values), ...process.env };
}

/** The state folder, unless a flag names another. */
export const stateFolderOf = (environment: Environment): string => environment.MANTLET_HOME || '.mantlet';
