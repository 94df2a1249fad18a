import { existsSync } from 'node:fs';
import { readEnvFile, type Variable } from './env-file.ts';
import { warn } from './warn.ts';

export type Environment = Record<string, string | undefined>;

/** Other names are the user's own, and a program may tell their letter case apart. */
const OUR_NAMES = /^(?:MANTLET|OPENAI|ANTHROPIC|DEEPSEEK|OLLAMA)_/;

function withCapitals(variables: Variable[]): Record<string, string> {
  const values = new Map(variables.map(({ name, value }) => [name, value]));
  for (const { name, value, place } of variables) {
    const meant = name.toUpperCase();
    if (meant === name || !OUR_NAMES.test(meant)) continue;
    if (values.has(meant)) {
      warn(place, `${name} is left out, since ${meant} is set too. Remove one.`);
    } else {
      warn(place, `${name} is read as ${meant}.`);
      values.set(meant, value);
    }
  }
  return Object.fromEntries(values);
}

/** The process's variables, over those of `.env` in the working folder. */
export async function readEnvironment(): Promise<Environment> {
  // A Python virtual environment is often a folder of that name.
  const hasFile = existsSync('.env') && !existsSync('.env/.');
  return { ...(hasFile ? withCapitals(await readEnvFile('.env')) : {}), ...process.env };
}

/** The state folder, unless a flag names another. */
export function homeOf(environment: Environment): string {
  return environment.MANTLET_HOME || '.mantlet';
}
