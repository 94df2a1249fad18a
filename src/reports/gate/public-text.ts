import { createRedactor } from '../../adapters/live/redact.ts';

// Text from cases, targets and settings, made fit for a report that others will read.

export const HIDDEN = 'redacted-000000000000';

/** Hides what looks like a secret. It remembers none, so that a text always comes out the same. */
export function hideLikelySecrets(text: string): string {
  return createRedactor(() => HIDDEN.slice(-11)).text(text);
}

/** A file's name, without the folders that lead to it. */
export function fileName(path: string): string {
  return hideLikelySecrets(path.split(/[/\\]/).findLast((part) => part !== '') ?? path);
}

/** A local model is often named by its file. */
export function modelName(name: string): string {
  return hideLikelySecrets(name.replace(/(?<=^|:)(?:[~.]{0,2}\/|[A-Za-z]:\\)(?:.*[/\\])?/, ''));
}
