import { type Environment, readEnvFile } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';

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
