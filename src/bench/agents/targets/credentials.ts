import { ENV_REFERENCE, type Environment } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { HEADER_VALUE, type Side } from './config.ts';

export interface Credentials {
  headers: Record<string, string>;
  /** Every value that was read from the environment. */
  secrets: string[];
}

/** Reads each `env:NAME` of a target. The values live only in this process. */
export function credentialsOf({ name, secretRef, options }: Side, environment: Environment): Credentials {
  const secrets: string[] = [];
  function resolve(text: string): string {
    const variable = ENV_REFERENCE.exec(text)?.[1];
    if (variable === undefined) return text;
    const secret = environment[variable]?.trim();
    if (!secret || !HEADER_VALUE.test(secret)) {
      const problem = secret ? 'holds a character that a header cannot' : 'is not set';
      throw new MantletError(`The target "${name}" needs ${variable}, which ${problem}.`, {
        hint: 'Set it in the environment, or in .env.',
      });
    }
    secrets.push(secret.replace(/^(?:Bearer|Basic) +/i, ''));
    return secret;
  }

  const { request_headers = {}, auth_header = 'Authorization', auth_scheme = 'Bearer' } = options;
  const headers = Object.entries(request_headers).map(([header, value]) => [header, resolve(value)]);
  if (secretRef) headers.push([auth_header, `${auth_scheme} ${resolve(secretRef)}`.trim()]);
  return { headers: Object.fromEntries(headers), secrets };
}
