import { type Environment, readEnvFile } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';

export type AgentEnvironment = Record<string, string>;

function checked(name: string, value: string | undefined, place: string): [string, string] {
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw new MantletError(`${place}: a variable's name is letters, digits and _.`, {
      hint: 'Write NAME or NAME=VALUE.',
    });
  if (value === undefined)
    throw new MantletError(`${place}: ${name} is not set here.`, { hint: 'Set it, or write NAME=VALUE.' });
  if (/[\r\n\0]/.test(value))
    throw new MantletError(`${place}: ${name} has a line break, which an engine cannot pass on.`, {
      hint: 'Encode it in Base64.',
    });
  return [name, value];
}

/** Each is `NAME=VALUE`, or a `NAME` to take from `own`. */
export function environmentFromFlags(flags: string[], own: Environment): AgentEnvironment {
  return Object.fromEntries(
    flags.map((flag) => {
      const [name = '', value = own[name]] = flag.split(/=(.*)/s);
      return checked(name, value, '--env');
    }),
  );
}

export async function readEnvironmentFile(file: string): Promise<AgentEnvironment> {
  const variables = await readEnvFile(file);
  return Object.fromEntries(variables.map(({ name, value, place }) => checked(name, value, place)));
}
