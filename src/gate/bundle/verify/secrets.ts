import { z } from 'zod';
import {
  findKey,
  findSecrets,
  HIDDEN_SECRET,
  hadSecretInFormat1,
  hideLikelySecrets,
  isSecretKey,
} from '../../../util/secrets/index.ts';
import { ARTIFACTS, isFormat1, LOCKS_FOLDER, RELEASE_MANIFEST, type ReleaseReader } from '../schemas.ts';

/** A placeholder, a closing quote or a word that was cut short would be mistaken for the value after `password=`. */
const withoutPlaceholders = (text: string): string =>
  text.replaceAll(HIDDEN_SECRET, ', ').replace(/”|[\w-]{0,21}…/g, ', ');

/** A bundle is searched with the rules that it was scrubbed with. */
function hasSecret(bundle: ReleaseReader, text: string, minConfidence: 'certain' | 'likely'): boolean {
  if (isFormat1(bundle)) return hadSecretInFormat1(withoutPlaceholders(text), minConfidence);
  return findSecrets(withoutPlaceholders(text), minConfidence).length > 0;
}

function holdsSecret(bundle: ReleaseReader, key: string, value: unknown, parent: string): boolean {
  // `minimum_samples.token` is a count, and not a credential.
  if (parent === 'minimum_samples' && typeof value === 'number') return false;
  const texts = [key, value].flat(Number.POSITIVE_INFINITY).filter((item) => typeof item === 'string');
  return (
    isSecretKey(key) ||
    isSecretKey(key.replace(/[_-]ref$/i, '')) ||
    texts.some((text) => hasSecret(bundle, text, 'likely'))
  );
}

/** Reports where a secret is, never its value. Packages have names such as `cookie`, so their lists get a narrower search. */
export function* checkSecrets(bundle: ReleaseReader): Iterable<string> {
  for (const path of [...bundle.artifactPaths, RELEASE_MANIFEST]) {
    const text = bundle.text(path);
    const problem = `${path} holds what looks like a secret`;
    if (path === ARTIFACTS.summary) {
      if (hasSecret(bundle, text.replace(/\\(\W|_)/g, '$1'), 'likely')) yield problem;
      continue;
    }
    if ((path === ARTIFACTS.sbom || path.startsWith(LOCKS_FOLDER)) && hasSecret(bundle, text, 'certain'))
      yield problem;
    if (path.startsWith(LOCKS_FOLDER)) continue;
    const document = bundle.json(path, z.looseObject({}));
    const keyPath = findKey(
      path === ARTIFACTS.sbom ? { ...document, components: [], dependencies: [] } : document,
      (...entry) => holdsSecret(bundle, ...entry),
    );
    if (keyPath) yield `${problem}, at ${hideLikelySecrets(keyPath.join('.'))}`;
  }
}
