import { unescape as decoded } from 'node:querystring';
import { type Environment, readEnvFile } from '../util/files/index.ts';
import { MantletError, mapStrings } from '../util/index.ts';
import { createValueHider, HIDDEN_SECRET, hideCertainSecrets } from '../util/secrets/index.ts';

export type AgentEnvironment = Record<string, string>;

function checkVariable(name: string, value: string | undefined, location: string): [string, string] {
  const invalid = (problem: string, hint: string) => new MantletError(`${location}: ${problem}.`, { hint });
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw invalid("a variable's name may have only letters, digits and _", 'Write NAME or NAME=VALUE.');
  if (value === undefined) throw invalid(`${name} is not set here`, 'Set it, or write NAME=VALUE.');
  if (/[\r\n\0]/.test(value))
    throw invalid(`${name} has a line break, which the engine cannot pass on`, 'Encode it in Base64.');
  return [name, value];
}

/** Each flag is `NAME=VALUE`, or a `NAME` whose value is taken from `own`. */
export function environmentFromFlags(flags: string[] = [], own: Environment = {}): AgentEnvironment {
  const variables = flags.map((flag) => {
    const [name = '', value = own[name]] = flag.split(/=(.*)/s);
    return checkVariable(name, value, '--env');
  });
  return Object.fromEntries(variables);
}

export async function readEnvironmentFile(file: string): Promise<AgentEnvironment> {
  const variables = await readEnvFile(file);
  return Object.fromEntries(variables.map(({ name, value, place }) => checkVariable(name, value, place)));
}

/** A shorter value is probably a setting, and would match too many ordinary words. */
const MIN_LENGTH = 8;

/** A shorter part of a path or a list is probably a word. */
const isLong = ({ length }: string): boolean => length >= 2 * MIN_LENGTH;

/** Returns the parts of a value that may be keys. A URL's host is not one, since the verdict needs it. */
function secretsIn(value: string): string[] {
  const items = value.split(/[\s,;"']+/);
  if (!value.includes('://')) return [value, ...items.filter(isLong)];
  return items.flatMap((item) => {
    const url = item.includes('://') ? URL.parse(item) : null;
    if (!url) return item;
    const parts = [url.username, url.password, ...url.pathname.split('/').filter(isLong)];
    return [...parts, ...parts.map((part) => decoded(part)), ...url.searchParams.values()];
  });
}

/** Returns a function that hides the agent's keys in what it said or sent. Text from its manifest is public. */
export function secretHider(environment: AgentEnvironment, manifest: string): <Value>(value: Value) => Value {
  const forms = Object.values(environment)
    .flatMap(secretsIn)
    .filter((secret) => secret.length >= MIN_LENGTH && !manifest.toLowerCase().includes(secret.toLowerCase()))
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  // Host names are logged in lower case.
  const hideKeys = createValueHider(forms, HIDDEN_SECRET, { ignoreCase: true });
  return (value) => mapStrings(value, (text) => hideCertainSecrets(hideKeys(text)));
}
