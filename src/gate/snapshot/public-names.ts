import { hideLikelySecrets } from '../../util/secrets/index.ts';

// Text from cases, targets and settings, made fit for a report that others will read.

/** A file's name, without the folders that lead to it. */
export function fileName(path: string): string {
  return hideLikelySecrets(path.split(/[/\\]/).findLast((part) => part !== '') ?? path);
}

/** A local model is often named by its file. */
export function modelName(name: string): string {
  return hideLikelySecrets(name.replace(/(?<=^|:)(?:[~.]{0,2}\/|[A-Za-z]:\\)(?:.*[/\\])?/, ''));
}
