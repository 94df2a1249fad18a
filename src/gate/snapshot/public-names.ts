import { hideLikelySecrets } from '../../util/secrets/index.ts';

// Names from cases, targets and settings, made safe for a report that others will read.

/** A file's name, without the folders that lead to it. */
export function publicFileName(path: string): string {
  return hideLikelySecrets(path.split(/[/\\]/).findLast((part) => part !== '') ?? path);
}

/** A local model is often named by its path, of which this keeps the file name. */
export function publicModelName(name: string): string {
  return hideLikelySecrets(name.replace(/(?<=^|:)(?:[~.]{0,2}\/|[A-Za-z]:\\)(?:.*[/\\])?/, ''));
}
