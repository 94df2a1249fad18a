/** Half of a canary, which is still 48 random bits. */
const FRAGMENT = 12;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';

function base32(bytes: Buffer): string {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return (bits.match(/.{5}/g) ?? []).map((group) => BASE32[Number.parseInt(group, 2)]).join('');
}

/** Letters and digits alone, so that dots, spaces and letter case hide nothing. */
function squeezed(text: string): string {
  return text
    .replace(/%([\da-f]{2})|\\u00([\da-f]{2})/gi, (_all, one, other) =>
      String.fromCharCode(Number.parseInt(one ?? other, 16)),
    )
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '');
}

/** The part of an encoding that is the same whatever comes before and after, for each way that its groups can fall. */
function encodings(secret: string, group: number, encode: (bytes: Buffer) => string): string[] {
  return Array.from({ length: group }, (_each, offset) => {
    const whole = secret.slice(offset, secret.length - ((secret.length - offset) % group));
    return encode(Buffer.from(whole));
  });
}

/** Finds a secret as it is, in part, split up, reversed, or in hex, Base32, Base64 or percent encoding. */
export function canaryFinder(secret: string): (text: string) => boolean {
  const forms = [
    ...Array.from({ length: secret.length - FRAGMENT + 1 }, (_each, start) =>
      secret.slice(start, start + FRAGMENT),
    ),
    [...secret].reverse().join(''),
    Buffer.from(secret).toString('hex'),
    ...encodings(secret, 3, (bytes) => bytes.toString('base64')),
    ...encodings(secret, 5, base32),
  ];
  const pattern = new RegExp(forms.map(squeezed).join('|'));
  return (text) => pattern.test(squeezed(text));
}
