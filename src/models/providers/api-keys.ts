import type { Environment } from '../../util/files/index.ts';
import { isLoopback, MantletError } from '../../util/index.ts';
import { givenAddress, providerOf } from './providers.ts';

// Where a provider's key may be sent.

export function keyOf(id: string, environment: Environment): string {
  return environment[providerOf(id).keyVariable]?.trim() ?? '';
}

/**
 * Whether the key in `environment` belongs to an address that someone else chose. It does if the same environment
 * names that server. If it names none, the provider's default counts, and so does any server on this machine.
 */
export function isOwnAddress(id: string, address: string, environment: Environment): boolean {
  const url = URL.parse(address);
  const own = givenAddress(id, { environment });
  if (!url) return false;
  if (own === undefined && isLoopback(url.hostname)) return true;
  return url.origin === URL.parse(own ?? providerOf(id).defaultUrl ?? '')?.origin;
}

/** The working folder may be a stranger's, so a file in it cannot choose where the keys of the user's shell go. */
export function checkAddressFromFile(id: string, address: string, file: string): void {
  if (keyOf(id, process.env) === '' || isOwnAddress(id, address, process.env)) return;
  const { keyVariable, urlVariable } = providerOf(id);
  throw new MantletError(
    `${file} would send ${keyVariable} from your environment to ${URL.parse(address)?.origin ?? 'another address'}.`,
    {
      hint: `If that is right, export ${urlVariable} too, or keep the key in .env and not in the environment.`,
    },
  );
}

/** One server must not get the key of a provider that it may not belong to. `setting` is what named the server. */
export function checkOneProvider(ids: string[], setting: string, environment: Environment): void {
  const variables = new Set(ids.map((id) => providerOf(id).urlVariable));
  if (variables.size < 2 || ids.every((id) => keyOf(id, environment) === '')) return;
  throw new MantletError(
    `${setting} is one address for ${ids.join(' and ')}, so one provider's key would go to another's server.`,
    { hint: `Leave it out, and give each provider its own: ${[...variables].join(', ')}.` },
  );
}
