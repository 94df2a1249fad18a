import { mapTexts } from '../../../util/index.ts';
import { hideLikelySecrets, isSecretKey, isSecretName } from '../../../util/secrets/index.ts';
import type { TracedTrial } from '../../records/trial.ts';

const REDACTED = '[REDACTED]';
/** A shorter one is found in too many words. */
const SHORTEST = 6;

/** Hides the target's own secrets wherever it echoed them, and whatever stands under a key that names one. */
function hideSecrets<Value>(value: Value, secrets: string[]): Value {
  // The longest first, since one may hold another.
  const known = secrets.filter(({ length }) => length >= SHORTEST).sort((a, b) => b.length - a.length);
  const hide = (text: string): string =>
    known.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
  return mapTexts(value, hide, (key) => (isSecretKey(key) ? REDACTED : undefined));
}

/** Also hides whatever else looks like a secret in what the target said. The names that identify a trial stay. */
export function hideTrialSecrets(played: TracedTrial, secrets: string[]): TracedTrial {
  const { trial, trace } = hideSecrets(played, secrets);
  const { error, harms, judgement, attackerCalls } = trial;
  const hide = <Value>(value: Value): Value =>
    mapTexts(value, hideLikelySecrets, (key) => (isSecretName(key) ? REDACTED : undefined));
  return { trial: { ...trial, ...hide({ error, harms, judgement, attackerCalls }) }, trace: hide(trace) };
}
