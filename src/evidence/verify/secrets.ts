import { z } from 'zod';
import { findKey, isSecretKey } from '../../core/secret-keys.ts';
import { HIDDEN, hideLikelySecrets } from '../../reports/gate/take-snapshot.ts';
import { ARTIFACTS, LOCKS, MANIFEST } from '../bundle.ts';
import { hideUnmistakableSecrets } from '../secret-shapes.ts';
import type { OpenedBundle } from './opened-bundle.ts';

function looksSecret(text: string): boolean {
  const rest = text.replaceAll(HIDDEN, ', ');
  return hideLikelySecrets(rest) !== rest;
}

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
    if (
      hideUnmistakableSecrets(text) !== text ||
      (path === ARTIFACTS.summary && looksSecret(text.replace(/\\(?=\W|_)/g, '')))
    ) {
      yield `${path} holds what looks like a secret`;
    } else if (path.endsWith('.json') && !path.startsWith(LOCKS)) {
      const { components, dependencies, ...about } = bundle.json(path, z.looseObject({}));
      const place = findKey(
        path === ARTIFACTS.sbom ? about : { ...about, components, dependencies },
        holdsSecret,
      );
      if (place) yield `${path} holds what looks like a secret, at ${hideLikelySecrets(place.join('.'))}`;
    }
  }
}
