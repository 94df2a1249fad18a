import { z } from 'zod';
import { findKey, isSecretKey } from '../../core/secret-keys.ts';
import { HIDDEN, hideLikelySecrets } from '../../reports/gate/public-text.ts';
import { ARTIFACTS, LOCKS, MANIFEST } from '../bundle.ts';
import { hideUnmistakableSecrets } from '../secret-shapes.ts';
import type { OpenedBundle } from './opened-bundle.ts';

/** A placeholder, a closing quote or a word that was cut short would pass for the value after `password=`. */
const withoutFillers = (text: string): string =>
  text.replaceAll(HIDDEN, ', ').replace(/”|[\w-]{0,21}…/g, ', ');

function changes(hide: (text: string) => string, text: string): boolean {
  const rest = withoutFillers(text);
  return hide(rest) !== rest;
}

const looksSecret = (text: string): boolean =>
  changes(hideLikelySecrets, text) || changes(hideUnmistakableSecrets, text);

function holdsSecret(key: string, value: unknown, parent: string): boolean {
  // The number of pairs that a comparison of tokens takes.
  if (parent === 'minimum_samples' && typeof value === 'number') return false;
  const texts = [key, value].flat(Number.POSITIVE_INFINITY).filter((each) => typeof each === 'string');
  return isSecretKey(key) || isSecretKey(key.replace(/[_-]ref$/i, '')) || texts.some(looksSecret);
}

/** It says where a secret is, and never what. Packages have names such as `cookie`, so their lists get a narrower search. */
export function* checkSecrets(bundle: OpenedBundle): Iterable<string> {
  for (const path of [...bundle.artifactPaths, MANIFEST]) {
    const text = bundle.bytes(path).toString();
    const problem = `${path} holds what looks like a secret`;
    if (path === ARTIFACTS.summary) {
      if (looksSecret(text.replace(/\\(\W|_)/g, '$1'))) yield problem;
      continue;
    }
    if ((path === ARTIFACTS.sbom || path.startsWith(LOCKS)) && hideUnmistakableSecrets(text) !== text)
      yield problem;
    if (path.startsWith(LOCKS)) continue;
    const document = bundle.json(path, z.looseObject({}));
    const place = findKey(
      path === ARTIFACTS.sbom ? { ...document, components: [], dependencies: [] } : document,
      holdsSecret,
    );
    if (place) yield `${problem}, at ${hideLikelySecrets(place.join('.'))}`;
  }
}
