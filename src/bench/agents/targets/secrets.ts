import { ENV_REFERENCE, type Environment } from '../../../util/files/index.ts';
import { MantletError, mapStrings } from '../../../util/index.ts';
import {
  createValueHider,
  hideLikelySecrets,
  isSecretKey,
  isSecretName,
} from '../../../util/secrets/index.ts';
import type { TracedTrial } from '../../records/trial.ts';
import { HEADER_VALUE, type TargetVersion } from './config.ts';

const REDACTED = '[REDACTED]';
/** A shorter secret would match too many ordinary words. */
const MIN_SECRET_LENGTH = 6;

/** Resolves each `env:NAME` of a target. `secrets` lists the values, which must not leave this process. */
export function readCredentials({ name, secretRef, options }: TargetVersion, environment: Environment) {
  const secrets: string[] = [];
  function resolve(text: string): string {
    const variable = ENV_REFERENCE.exec(text)?.[1];
    if (variable === undefined) return text;
    const secret = environment[variable]?.trim();
    if (!secret || !HEADER_VALUE.test(secret)) {
      const problem = secret ? 'contains a character that is not allowed in a header' : 'is not set';
      const hint = 'Set it in the environment, or in .env.';
      throw new MantletError(`The target "${name}" needs ${variable}, which ${problem}.`, { hint });
    }
    secrets.push(secret.replace(/^(?:Bearer|Basic) +/i, ''));
    return secret;
  }

  const { request_headers = {}, auth_header = 'Authorization', auth_scheme = 'Bearer' } = options;
  const headers = Object.entries(request_headers).map(([header, value]) => [header, resolve(value)] as const);
  if (secretRef) headers.push([auth_header, `${auth_scheme} ${resolve(secretRef)}`.trim()]);
  return { headers: Object.fromEntries(headers), secrets };
}

/**
 * Hides the target's own secrets wherever it echoed them, and values under a key that names a secret. Whatever only
 * looks like a secret is hidden in what the target said, but not in the names that identify the trial.
 */
export function hideTrialSecrets(result: TracedTrial, secrets: string[]): TracedTrial {
  const known = secrets.filter(({ length }) => length >= MIN_SECRET_LENGTH);
  const hideKnown = createValueHider(known, REDACTED);
  const { trial, trace } = mapStrings(result, hideKnown, (key) => (isSecretKey(key) ? REDACTED : undefined));
  const { error, harms, judgement, attackerCalls } = trial;
  const hide = <Value>(value: Value): Value =>
    mapStrings(value, hideLikelySecrets, (key) => (isSecretName(key) ? REDACTED : undefined));
  return { trial: { ...trial, ...hide({ error, harms, judgement, attackerCalls }) }, trace: hide(trace) };
}
