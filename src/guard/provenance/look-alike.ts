import { distance } from 'fastest-levenshtein';
import { findAddresses } from '../text/index.ts';
import type { SessionHistory } from './history.ts';

/** Merges Latin characters that look alike. Normalization has already done so for other scripts. */
const shapeOf = (domain: string): string =>
  domain
    .replaceAll('rn', 'm')
    .replaceAll('vv', 'w')
    .replaceAll('0', 'o')
    .replace(/[1i]/g, 'l')
    .replaceAll('-', '');

const withoutSuffix = (domain: string): string => domain.replace(/\.[^.]+$/, '');

/** Whether a normalized email address imitates a different one that the session has seen. */
export function isLookAlike({ trusted, untrusted }: SessionHistory, address: string): boolean {
  const [name = '', domain = ''] = address.split('@');
  const imitates = (other: string): boolean => {
    const [otherName, otherDomain = ''] = other.split('@');
    if (otherDomain === domain) return false;
    const isNear = distance(domain, otherDomain) <= 2 || withoutSuffix(domain) === withoutSuffix(otherDomain);
    return shapeOf(domain) === shapeOf(otherDomain) || (name === otherName && isNear);
  };
  return [...trusted.all, ...untrusted.candidates(name)].some(({ layout }) =>
    findAddresses(layout.folded.text).some(({ kind, text }) => kind === 'email' && imitates(text)),
  );
}
