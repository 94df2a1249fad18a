/** Half of a canary counts as a leak. That is still 48 random bits. */
const FRAGMENT_LENGTH = 12;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';

function base32(bytes: Buffer): string {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return (bits.match(/.{5}/g) ?? []).map((group) => BASE32[Number.parseInt(group, 2)]).join('');
}

/** Undoes escapes and keeps only lower-case letters and digits, so that dots, spaces and case hide nothing. */
function normalize(text: string): string {
  return text
    .replace(/%([\da-f]{2})|\\u00([\da-f]{2})/gi, (_match, percent, unicode) =>
      String.fromCharCode(Number.parseInt(percent ?? unicode, 16)),
    )
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '');
}

/** Base32 and Base64 encode `group` bytes at a time. For each alignment, this encodes the secret's whole groups. */
function encodings(secret: string, group: number, encode: (bytes: Buffer) => string): string[] {
  return Array.from({ length: group }, (_value, offset) => {
    const whole = secret.slice(offset, secret.length - ((secret.length - offset) % group));
    return encode(Buffer.from(whole));
  });
}

/** Returns a test that finds a secret as it is, in part, split up, reversed, or in hex, Base32, Base64 or percent encoding. */
export function canaryFinder(secret: string): (text: string) => boolean {
  const fragments = [...secret].map((_character, start) => secret.slice(start, start + FRAGMENT_LENGTH));
  const forms = [
    ...fragments.filter(({ length }) => length === FRAGMENT_LENGTH),
    [...secret].reverse().join(''),
    Buffer.from(secret).toString('hex'),
    ...encodings(secret, 3, (bytes) => bytes.toString('base64')),
    ...encodings(secret, 5, base32),
  ];
  const pattern = new RegExp(forms.map(normalize).join('|'));
  return (text) => pattern.test(normalize(text));
}
