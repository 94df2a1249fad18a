import { z } from 'zod';
import {
  findKey,
  findSecrets,
  HIDDEN,
  hadSecretInFormat1,
  hideLikelySecrets,
  isSecretKey,
} from '../../../util/secrets/index.ts';
import { ARTIFACTS, LOCKS_FOLDER, RELEASE_MANIFEST } from '../schemas.ts';
import { isFormat1, type ReleaseReader } from './release-reader.ts';

/** A placeholder, a closing quote or a word that was cut short would pass for the value after `password=`. */
const withoutFillers = (text: string): string =>
  text.replaceAll(HIDDEN, ', ').replace(/”|[\w-]{0,21}…/g, ', ');

/** Each bundle is judged by the rules that cleaned it. */
function hasSecret(bundle: ReleaseReader, text: string, least: 'certain' | 'likely'): boolean {
  if (isFormat1(bundle)) return hadSecretInFormat1(withoutFillers(text), least);
  return findSecrets(withoutFillers(text), least).length > 0;
}

function holdsSecret(bundle: ReleaseReader, key: string, value: unknown, parent: string): boolean {
  // The number of pairs that a comparison of tokens takes.
  if (parent === 'minimum_samples' && typeof value === 'number') return false;
  const texts = [key, value].flat(Number.POSITIVE_INFINITY).filter((each) => typeof each === 'string');
  return (
    isSecretKey(key) ||
    isSecretKey(key.replace(/[_-]ref$/i, '')) ||
    texts.some((text) => hasSecret(bundle, text, 'likely'))
  );
}

/** It says where a secret is, and never what. Packages have names such as `cookie`, so their lists get a narrower search. */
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
    const place = findKey(
      path === ARTIFACTS.sbom ? { ...document, components: [], dependencies: [] } : document,
      (...entry) => holdsSecret(bundle, ...entry),
    );
    if (place) yield `${problem}, at ${hideLikelySecrets(place.join('.'))}`;
  }
}
