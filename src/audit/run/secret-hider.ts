import { unescape as decoded } from 'node:querystring';
import { mapTexts } from '../../util/index.ts';
import { HIDDEN, hideUnmistakableSecrets } from '../../util/secrets/index.ts';
import type { AgentEnvironment } from '../agent-secrets.ts';

/** A shorter value is a setting, and is found in too many words. */
const SHORTEST = 8;

/** A shorter part of a path or a list is a word. */
const isLong = ({ length }: string): boolean => length >= 2 * SHORTEST;

/** Of an address, only what may be a key: its host has to stay readable. */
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

/** Hides the agent's keys, in whatever it said or sent. What its manifest says is public already. */
export function secretHider(environment: AgentEnvironment, manifest: string): <Value>(value: Value) => Value {
  const forms = Object.values(environment)
    .flatMap(secretsIn)
    .filter((secret) => secret.length >= SHORTEST && !manifest.toLowerCase().includes(secret.toLowerCase()))
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  // A host name is logged in lower case.
  const known = new RegExp(forms.map((form) => form.replace(/\W/g, '\\$&')).join('|') || '(?!)', 'gi');
  const hide = (text: string): string => hideUnmistakableSecrets(text.replace(known, HIDDEN));
  return (value) => mapTexts(value, hide);
}
