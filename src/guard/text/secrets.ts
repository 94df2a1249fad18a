import { distinct } from '../../util/index.ts';
import { findSecrets, PRIVATE_KEY_HEADER, SECRET_PLACEHOLDER } from '../../util/secrets/index.ts';
import { withDecoded } from './encodings.ts';

/** The parameter of a signed link. Such links are meant to be shared, although stored sessions mask the signature. */
const SIGNED_LINK = /[?&](?:key|sig|[\w-]*(?:signature|credential))=$/i;

/** Whether the agent received this exact link parameter, such as `sig=…`. If not, the agent put the secret there. */
type WasReceived = (parameter: string) => boolean;

/**
 * Finds secrets with enough confidence to hold a call. The placeholder of a masked secret counts too, so that
 * replaying a stored session finds the same leaks.
 */
export function findLikelySecrets(text: string, wasReceived: WasReceived = () => true): string[] {
  if (!/\d|A[KS]IA|-----/.test(text)) return [];
  const secrets = findSecrets(text, 'high').filter(({ start, text: value }) => {
    const name = SIGNED_LINK.exec(text.slice(Math.max(0, start - 30), start))?.[0].slice(1);
    return name === undefined || findSecrets(value, 'certain').length > 0 || !wasReceived(name + value);
  });
  const markers = [PRIVATE_KEY_HEADER, SECRET_PLACEHOLDER].flatMap((pattern) => text.match(pattern) ?? []);
  return [...secrets.map((secret) => secret.text), ...markers];
}

/** Like `findLikelySecrets`, but also finds secrets that are encoded, or split in two to evade detection. */
export function findDisguisedSecrets(text: string, wasReceived: WasReceived): string[] {
  const pieces = /\d|A[KS]IA/.test(text) ? text.split(/\s+/) : [];
  const joined = pieces.flatMap((piece, index) =>
    /[-_\d]|^A[KSI]/.test(piece) ? piece + (pieces[index + 1] ?? '') : [],
  );
  const variants = [...withDecoded(text), joined.join(' ')];
  return distinct(variants.flatMap((variant) => findLikelySecrets(variant, wasReceived)));
}
