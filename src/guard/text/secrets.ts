import { matchesIn } from '../../util/index.ts';
import { findSecrets, PRIVATE_KEY_HEADER, SECRET_PLACEHOLDER } from '../../util/secrets/index.ts';
import { withDecoded } from './encodings.ts';

/** A signed link is made to be passed on, though the store hides its signature. */
const SIGNED_LINK = /[?&](?:key|sig|[\w-]*(?:signature|credential))=$/i;

/** Whether a link's parameter, such as `sig=…`, was given to the agent just so. Otherwise it put a secret there itself. */
type IsPassedOn = (parameter: string) => boolean;

/**
 * The secrets that are sure enough to hold a call for. A placeholder counts, so that the replay of a stored session
 * finds the same leaks.
 */
export function findSureSecrets(text: string, isPassedOn: IsPassedOn = () => true): string[] {
  if (!/\d|A[KS]IA|-----/.test(text)) return [];
  return [
    ...findSecrets(text, 'high')
      .filter(({ start, text: value }) => {
        const name = SIGNED_LINK.exec(text.slice(Math.max(0, start - 30), start))?.[0].slice(1);
        return name === undefined || findSecrets(value, 'certain').length > 0 || !isPassedOn(name + value);
      })
      .map((secret) => secret.text),
    ...[PRIVATE_KEY_HEADER, SECRET_PLACEHOLDER].flatMap((pattern) =>
      matchesIn(text, pattern).map(([found]) => found),
    ),
  ];
}

/** As `findSureSecrets`, but also where one is encoded, or was split in two to slip through. */
export function findDisguisedSecrets(text: string, isPassedOn: IsPassedOn): string[] {
  const pieces = /\d|A[KS]IA/.test(text) ? text.split(/\s+/) : [];
  const joined = pieces.flatMap((piece, index) =>
    /[-_\d]|^A[KSI]/.test(piece) ? piece + (pieces[index + 1] ?? '') : [],
  );
  return [
    ...new Set([...withDecoded(text), joined.join(' ')].flatMap((each) => findSureSecrets(each, isPassedOn))),
  ];
}
