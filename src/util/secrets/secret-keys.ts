import { isRecord } from '../index.ts';

/** Names under which a value counts as a secret, in any letter case and with `-` read as `_`. */
const SECRET_KEYS = {
  /** In what is saved or stored. */
  anywhere: /^(?:authorization|cookie|apikey)$|(?:^|_)(?:api_key|password|secret|token)$/,
  /** In a tool's result, where a page's token or a form's password field is ordinary. */
  result: /^(?:authorization|cookie|api_key|access_token)$|(?:^|_)secret$/,
};

export function isSecretKey(key: string, where: keyof typeof SECRET_KEYS = 'anywhere'): boolean {
  return SECRET_KEYS[where].test(key.trim().toLowerCase().replaceAll('-', '_'));
}

/** The path of the first entry, at any depth, that `isSecret` picks. It also gets the key of the entry's parent. */
export function findKey(
  value: unknown,
  isSecret: (key: string, value: unknown, parent: string) => boolean,
  parent = '',
): string[] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const rest = isRecord(value) && isSecret(key, inner, parent) ? [] : findKey(inner, isSecret, key);
    if (rest) return [key, ...rest];
  }
  return undefined;
}
