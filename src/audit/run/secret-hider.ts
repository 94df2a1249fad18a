import { unescape as decoded } from 'node:querystring';
import { mapTexts } from '../../util/index.ts';
import { createValueHider, HIDDEN, hideUnmistakableSecrets } from '../../util/secrets/index.ts';
import type { AgentEnvironment } from '../agent-secrets.ts';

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
  const hideKeys = createValueHider(forms, HIDDEN, { ignoreCase: true });
  return (value) => mapTexts(value, (text) => hideUnmistakableSecrets(hideKeys(text)));
}
